#include "core/service/context.h"

#include "core/session/session.h"

namespace rafter {

void Context::note(const Names& texts) const {
    for (const std::string& text : texts)
        onNote(text);
}

Progress Context::progress(std::string label) const {
    return [this, label = std::move(label)](double fraction) {
        if (stop.stop_requested())
            throw Cancelled();
        if (onProgress)
            onProgress(fraction, label);
    };
}

AnalysisOptions settle(const SessionData* session, const AnalysisOverrides& overrides,
                       Environment& environment) {
    const auto kept = [&](const char* key) { return session ? session->setting(key) : ""; };
    const bool torchao = kept(setting::estimateModel) == "torchao";
    return {overrides.baseline.value_or(findRecipe(kept(setting::baseline))),
            overrides.model.value_or(torchao ? EstimateModel::Torchao : EstimateModel::Rafter),
            {overrides.fusePrevious.value_or(!kept(setting::fusePrevious).empty())},
            environment.calibrations(),
            overrides.library.value_or(fromName<Library>(kept(setting::library)))};
}

AnalysisOptions settle(const AnalysisOverrides& overrides, const Context& context) {
    AnalysisOptions analysis = settle(nullptr, overrides, context.environment);
    if (context.session)
        context.session([&](Session& session) {
            analysis = settle(&session.data(), overrides, context.environment);
        });
    return analysis;
}

void keepOverrides(Session& session, const AnalysisOverrides& overrides, const Context& context) {
    const auto keep = [&](const char* key, const std::string& value, const std::string& meaning) {
        const SessionData& data = session.data();
        if (data.setting(key) != value && !(data.entries.empty() && data.runs.empty()))
            context.onNote("The whole session now uses " + meaning + ".");
        session.setSetting(key, value);
    };
    if (const auto& baseline = overrides.baseline) {
        const std::string name = *baseline ? (*baseline)->name : "";
        keep(setting::baseline, name,
             name.empty() ? "each device's own baseline" : name + " as its baseline");
    }
    if (const bool torchao = overrides.model == EstimateModel::Torchao; overrides.model)
        keep(setting::estimateModel, torchao ? "torchao" : "",
             torchao ? "torchao's estimate" : "Rafter's estimate");
    if (const auto& library = overrides.library)
        keep(setting::library, *library ? nameOf(**library) : "",
             *library ? std::string(titleOf(**library)) + "'s estimates"
                      : "each device's default library");
    if (const auto fused = overrides.fusePrevious)
        keep(setting::fusePrevious, *fused ? "1" : "",
             *fused ? "fused casts" : "casts as separate kernels");
}

} // namespace rafter
