#pragma once

#include "core/io/read/source.h"
#include "core/service/context.h"
#include "core/serving/serving.h"

namespace rafter {

// Builds the question from a config.json, its folder, or a session. For a session, `words` override
// those of the question that it stores.
ServingQuestion servingQuestionAbout(const Source& source, std::vector<Word> words);

// The context's session, if there is one, keeps the question and shows the devices.
Serving serving(const ServingQuestion& question, const std::vector<Device>& devices,
                const AnalysisOverrides& overrides, const Context& context);

// The question that the session stores, or else a default one about a model in it. Empty if it has
// neither.
std::optional<ServingQuestion> servingQuestionOf(const SessionData& session);
std::string wordsText(const std::vector<Word>& words);
std::string servingSetting(const ServingQuestion& question); // the value of setting::serving

// The session's shown devices for which serving can be estimated.
std::vector<Device> servingDevicesOf(const SessionData& session);

} // namespace rafter
