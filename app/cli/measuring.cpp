#include "app/cli/measuring.h"

#include "app/cli/row_output.h"
#include "app/cli/terminal.h"

#include <algorithm>

namespace rafter {

std::vector<Option> timingOptions() {
    return {
        {"--cache",
         "MODE",
         "cold (the default) cycles through more buffers than the cache holds; warm reuses one set",
         {"cold", "warm"}},
        {"--sustained", "",
         "Time after several seconds of continuous load, when power limits have set the clocks"},
        {"--deadline", "SECONDS",
         "Stop sampling a case after this long, even if its median has not settled"}};
}

MeasureOptions timingFrom(const Arguments& arguments) {
    const std::optional<double> deadlineSeconds = arguments.number("--deadline");
    if (deadlineSeconds && *deadlineSeconds <= 0)
        throw InputError("--deadline must be above 0.");
    return {arguments.value("--cache") == "warm" ? CacheMode::Warm : CacheMode::Cold,
            arguments.has("--sustained"), arguments.has("--trace"), deadlineSeconds.value_or(0)};
}

int printOutcome(const MeasureOutcome& outcome, std::size_t targetCount,
                 const Arguments& arguments) {
    using enum MeasuredRun::Ending;
    const bool interrupted = interruptToken().stop_requested();
    // Listing a large sweep takes seconds, in which the user would press Ctrl-C again.
    if (interrupted)
        printNote("Stopped measuring. The results follow.");
    const std::vector<Row> rows = outcome.rows();
    printRows(rows, arguments);

    int status = exitStatusOf(rows);
    if (outcome.runs.size() < targetCount)
        status = interrupted ? exitInterrupted : exitCaseFailed;
    for (const MeasuredRun& run : outcome.runs) {
        if (run.ending == NotSaved) {
            printNote(run.problem + " The last result is printed here, but was not saved.");
            status = std::max(status, exitBadInput);
        } else if (run.ending != Done) {
            printNote((run.ending == Interrupted ? "Interrupted." : run.problem) +
                      (arguments.has("--session")
                           ? " The results so far are saved; --resume measures the rest."
                           : ""));
            status = std::max(status, run.ending == Interrupted ? exitInterrupted : exitCaseFailed);
        }
    }
    return status;
}

} // namespace rafter
