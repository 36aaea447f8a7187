#include "core/runner/target.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace rafter {

std::string describeTarget(const Target& target) {
    if (!target.name.empty())
        return target.name;
    if (target.via.empty())
        return target.on.empty() ? "this machine" : target.on + " on this machine";
    const std::string launcher = elided(target.via, 60);
    return target.on.empty() ? launcher : target.on + " via " + launcher;
}

std::vector<std::string> splitLauncher(const std::string& via) {
    std::vector<std::string> arguments;
    bool inArgument = false;
    char quote = 0;
    for (std::size_t at = 0; at < via.size(); ++at) {
        const char letter = via[at];
        if (!quote && (letter == ' ' || letter == '\t' || letter == '\n')) {
            inArgument = false;
            continue;
        }
        if (!inArgument)
            arguments.emplace_back();
        inArgument = true;
        if (letter == quote)
            quote = 0;
        else if (!quote && (letter == '"' || letter == '\''))
            quote = letter;
        else if (letter == '\\' && quote != '\'' && at + 1 < via.size())
            arguments.back() += via[++at];
        else
            arguments.back() += letter;
    }
    if (quote)
        throw InputError("A quote in the launcher '" + elided(via, 80) + "' is never closed.");
    return arguments;
}

} // namespace rafter
