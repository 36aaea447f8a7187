#include "app/cli/console.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/runner/worker_errors.h"
#include "core/service/sessions.h"

#include <poll.h>
#include <unistd.h>

#include <iostream>

namespace rafter {
namespace {

bool userAgrees(const std::string& question) {
    if (!stderrIsTerminal() || ::isatty(STDIN_FILENO) == 0)
        return false;
    std::cerr << question << " [y/N] ";
    for (pollfd keyboard{STDIN_FILENO, POLLIN, 0}; ::poll(&keyboard, 1, 50) <= 0;) {
        if (interruptToken().stop_requested())
            throw Cancelled();
    }
    std::string answer;
    std::getline(std::cin, answer);
    return lowerCase(trimmed(answer)).starts_with('y');
}

} // namespace

Context quickContext(const Arguments& arguments) {
    const std::optional<std::string> session = arguments.value("--session");
    return {*arguments.environment, session ? portToFile(*session) : SessionPort(), {}, printNote};
}

Context longContext(const Arguments& arguments) {
    Context context = quickContext(arguments);
    context.stop = interruptToken();
    context.onProgress = [bar = std::make_shared<ProgressBar>()](double fraction,
                                                                 const std::string& label) {
        bar->show(fraction, label);
    };
    context.onResult = [](const std::string& label, const Result& result) {
        if (!stderrIsTerminal())
            printNote(label + ": " +
                      (result.timing ? formatSeconds(result.timing->medianSeconds)
                                     : nameOf(result.status)) +
                      (result.timing && result.timing->disturbed ? ", disturbed" : ""));
    };
    context.mayCopyWorker = [unasked =
                                 arguments.has("--install-worker")](const std::string& problem) {
        if (unasked || userAgrees(problem + "\nCopy this Rafter's worker there?"))
            return true;
        throw WorkerMissing(problem +
                            " Add --install-worker to copy it there, or name it with --worker.");
    };
    return context;
}

} // namespace rafter
