#include "core/analysis/session_settings.h"

namespace rafter {

std::string settingOf(const SessionData& session, const std::string& key) {
    const auto found = session.settings.find(key);
    return found == session.settings.end() ? std::string() : found->second;
}

AnalysisOptions analysisOf(const SessionData& session) {
    const bool torchao = settingOf(session, setting::estimateModel) == "torchao";
    return {.baseline = findRecipe(settingOf(session, setting::baseline)),
            .model = torchao ? EstimateModel::Torchao : EstimateModel::Rafter,
            .cost = {.fusePrevious = !settingOf(session, setting::fusePrevious).empty()}};
}

} // namespace rafter
