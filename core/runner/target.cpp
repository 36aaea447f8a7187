#include "core/runner/target.h"

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace rafter {
namespace {

bool namesSecret(const std::string& key) {
    return std::ranges::any_of(std::array{"pass", "token", "secret", "key=", "credential"},
                               [lower = lowerCase(key)](const char* hint) {
                                   return lower.find(hint) != std::string::npos;
                               });
}

// A target's description and tag go into sessions and plots, which get passed around.
Names wordsWithoutSecrets(const std::string& via) {
    Names words = splitLauncher(via);
    for (std::size_t index = words.size(); index-- > 0;) {
        std::string& word = words[index];
        const std::string before = index > 0 ? words[index - 1] : "";
        const std::size_t equals = word.rfind('=');
        if (before.ends_with("sshpass") && word.starts_with("-p") && word != "-p")
            word = "-p***";
        else if ((before == "-p" && index > 1 && words[index - 2].ends_with("sshpass")) ||
                 (before.starts_with("--") && before.find('=') == std::string::npos &&
                  namesSecret(before)))
            word = "***";
        else if (equals != std::string::npos && namesSecret(word.substr(0, equals + 1)))
            word = word.substr(0, word.find('=') + 1) + "***";
    }
    return words;
}

// The most telling last, as a host's name is in a launcher.
Names wordsOfTarget(const Target& target) {
    Names words{target.workerPath.substr(target.workerPath.rfind('/') + 1), target.on};
    std::ranges::move(wordsWithoutSecrets(target.via), std::back_inserter(words));
    words.push_back(target.name);
    for (std::string& word : words)
        word = elided(word, 24);
    std::erase_if(words, [](const std::string& word) {
        return word.empty() || word.find_first_of(",/*") != std::string::npos;
    });
    return words;
}

bool mayBeConfused(const Target& one, const Target& other) {
    return &one != &other &&
           (one.on.empty() || other.on.empty() || (one.on == "cpu") == (other.on == "cpu"));
}

} // namespace

std::vector<Target> withTags(std::vector<Target> targets) {
    for (Target& target : targets) {
        Names own = wordsOfTarget(target);
        bool needsTag = false;
        for (const Target& other : targets) {
            if (!mayBeConfused(target, other))
                continue;
            needsTag = true;
            for (const std::string& word : wordsOfTarget(other))
                std::erase(own, word);
        }
        if (needsTag)
            target.tag = own.empty() ? std::to_string(&target - targets.data() + 1) : own.back();
    }
    return targets;
}

std::string describeTarget(const Target& target) {
    if (!target.name.empty())
        return target.name;
    if (target.via.empty())
        return target.on.empty() ? "this machine" : target.on + " on this machine";
    const std::string launcher = elided(joinText(wordsWithoutSecrets(target.via), " "), 60);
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
