#pragma once

#include "core/advice/advice_tables.h"
#include "core/io/read/measurements.h"
#include "core/service/context.h"

namespace rafter {

struct AdviceRequest {
    std::string model; // a model that the session records; empty for all its workloads
    bool everyRecipe = false;
    std::optional<double> minSqnrDb;
    std::vector<Device> devices; // empty: those that the session shows, or that the file names
    bool includesHead = false;
    // Limits the advice to what this library can apply, and to its own kernels' times.
    std::optional<Stack> stack;
};

// The decoder that advice on `model` is about, with its device count and context. Empty if the
// model is no decoder.
std::optional<std::pair<std::string, StepSizes>> splitOfModel(const SessionData& session,
                                                              const std::string& model);

struct AdviceReport {
    Advice advice;
    std::string whyNoAdvice; // a sentence, set if `advice` is empty
    std::vector<Row> timedRows;
    std::vector<std::string> stepLines; // where a traced step's time went
    // The whole report as text, the same for the command line and the window.
    std::vector<AdviceSection> sections;
};

// `rows` are the session's rows. If the session has no entries, the advice is on the rows'
// workloads.
AdviceReport adviseOnSession(const SessionData& session, const std::vector<Row>& rows,
                             const AnalysisOptions& analysis, const AdviceRequest& request,
                             const Progress& progress = {});
// Also adds the shapes to the context's session, if there is one.
AdviceReport adviseOnShapes(const ShapeList& shapes, const AdviceRequest& request,
                            const AnalysisOverrides& overrides, const Context& context);
// Advises on a file of times. The times are judged on the file's own device, and the request's
// devices are alternatives to compare it with.
AdviceReport adviseOnTimes(const Source& source, ImportOptions options, AdviceRequest request,
                           const AnalysisOverrides& overrides, const Context& context);

} // namespace rafter
