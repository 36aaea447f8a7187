#pragma once

#include "core/advice/advice_tables.h"
#include "core/io/read/measurements.h"
#include "core/service/context.h"

namespace rafter {

struct AdviceRequest {
    std::string model; // of a session: a recorded one's name, or empty for all its workloads
    bool everyRecipe = false;
    std::optional<double> minSqnrDb;
    std::vector<Device> devices; // empty: those that the session shows, or that the file names
    bool includesHead = false;
    std::optional<Stack> stack; // only what it can apply, and only its own times
};

// The decoder that advice on `model` is about, with its split and context. Empty for anything else.
std::optional<std::pair<std::string, StepSizes>> splitOfModel(const SessionData& session,
                                                              const std::string& model);

struct AdviceReport {
    Advice advice;
    std::string whyNoAdvice; // a sentence, if it is empty
    std::vector<Row> timedRows;
    std::vector<std::string> stepLines;  // where a traced step's time went
    std::vector<AdviceSection> sections; // all of it as text, alike in every front
};

// `rows` are the session's. One without entries is advised on the rows' own workloads.
AdviceReport adviseOnSession(const SessionData& session, const std::vector<Row>& rows,
                             const AnalysisOptions& analysis, const AdviceRequest& request,
                             const Progress& progress = {});
// Also adds the shapes to the context's session, if there is one.
AdviceReport adviseOnShapes(const ShapeList& shapes, const AdviceRequest& request,
                            const AnalysisOverrides& overrides, const Context& context);
// The file's own device explains its times, and the request's are those to compare it with.
AdviceReport adviseOnTimes(const Source& source, ImportOptions options, AdviceRequest request,
                           const AnalysisOverrides& overrides, const Context& context);

} // namespace rafter
