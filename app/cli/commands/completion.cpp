#include "app/cli/commands.h"
#include "core/base/text.h"
#include "core/device/catalogue.h"
#include "core/runner/worker_kinds.h"
#include "core/workload/suites.h"

#include <fmt/format.h>

#include <iostream>

namespace rafter {
namespace {

Names valuesToComplete(const Option& option) {
    Names values = option.choices;
    if (option.flag == "--device") {
        const Catalogue catalogue = Catalogue::builtIn();
        for (const Device& device : catalogue.devices())
            values.push_back(device.id);
        values.emplace_back("cpu");
    } else if (option.flag == "--suite") {
        for (const Suite& suite : allSuites())
            values.push_back(suite.name);
    } else if (option.flag == "--baseline") {
        for (const Recipe& recipe : allRecipes())
            values.push_back(recipe.name);
    } else if (option.flag == "--on") {
        values = workerNames();
    }
    return values;
}

// The branches of a shell `case` on "COMMAND PREVIOUS-WORD". No candidates means file names.
std::string branchesOf(const Command& command) {
    std::string branches;
    Names candidates = {"--help"};
    for (const Option& option : command.options) {
        candidates.push_back(option.flag);
        for (const std::string& flag : {option.flag, option.shortFlag}) {
            if (!flag.empty() && !option.valueName.empty())
                branches += fmt::format("    '{} {}') words='{}' ;;\n", command.name, flag,
                                        joinText(valuesToComplete(option), " "));
        }
    }
    const bool takesWords = command.positionalName == "WORDS";
    if (takesWords)
        candidates.emplace_back("$workload_words");
    return branches + fmt::format("    '{} '*) {}words=\"{}\" ;;\n", command.name,
                                  takesWords ? "" : "[[ $current == -* ]] && ",
                                  joinText(candidates, " "));
}

std::string bashScript() {
    Names words = namesOf(Operation{});
    std::string valueBranches;
    for (const WordInfo& word : vocabulary()) {
        words.push_back(word.key + "=");
        if (!word.choices.empty())
            valueBranches +=
                fmt::format("    *' {}=') words='{}' ;;\n", word.key, joinText(word.choices, " "));
    }
    Names commands;
    std::string branches;
    for (const Command& command : allCommands()) {
        commands.push_back(command.name);
        branches += branchesOf(command);
    }
    return fmt::format(R"sh(_rafter() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=
    local workload_words='{}'
    # Bash splits word=value at the equals sign.
    [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}=
    [[ $current == = ]] && previous+== current=
    ((COMP_CWORD == 1)) && words='{}'
    ((COMP_CWORD > 1)) && case "${{COMP_WORDS[1]}} $previous" in
{}{}    esac
    COMPREPLY=($(compgen -W "$words" -- "$current"))
    [[ ${{COMPREPLY[0]}} == *= ]] && compopt -o nospace 2>/dev/null
    return 0
}}
complete -o default -F _rafter rafter
)sh",
                       joinText(words, " "), joinText(commands, " "), valueBranches, branches);
}

int runCompletion(const Arguments& arguments) {
    const std::string shell = arguments.positional.empty() ? "bash" : arguments.positional.front();
    if (shell != "bash" && shell != "zsh")
        throw InputError("There is completion for bash and zsh, not for '" + elided(shell, 40) +
                         "'.");
    std::cout << (shell == "zsh" ? "autoload -U bashcompinit && bashcompinit\n" : "")
              << bashScript();
    return exitDone;
}

} // namespace

Command completionCommand() {
    return {"completion", "Print a script for tab completion",
            "SHELL",      "bash (the default) or zsh",
            {},           {"source <(rafter completion bash)"},
            runCompletion};
}

} // namespace rafter
