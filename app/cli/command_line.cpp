#include "app/cli/command.h"
#include "app/cli/overwrite_guard.h"
#include "app/cli/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/service/environment.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>

namespace rafter {
namespace {

// CLI11 takes only letters for a name, and adds its own dots.
std::string positionalKey(const Command& command) {
    const std::string& name = command.positionalName;
    const auto isPlain = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    const auto first = std::ranges::find_if(name, isPlain);
    return {first, std::find_if_not(first, name.end(), isPlain)};
}

void declare(CLI::App& program, const Command& command) {
    CLI::App* parser = program.add_subcommand(command.name, command.summary)->group("Commands");
    if (!command.positionalName.empty())
        parser->add_option(positionalKey(command))
            ->description(command.positionalHelp)
            ->type_name("")
            ->expected(1, -1)
            ->allow_extra_args()
            ->take_all();
    for (const Option& option : command.options) {
        const std::string names =
            option.shortFlag.empty() ? option.flag : option.shortFlag + "," + option.flag;
        if (option.valueName.empty()) {
            parser->add_flag(names)->description(option.help);
            continue;
        }
        CLI::Option* declared =
            parser->add_option(names)
                ->description(option.help)
                ->expected(1)
                ->type_name(option.choices.empty() ? option.valueName
                                                   : joinText(option.choices, "|"));
        if (option.repeatable)
            declared->take_all();
    }
    if (!command.examples.empty())
        parser->footer("Examples:\n  " + joinText(command.examples, "\n  "));
}

void requireChoice(const Option& option, const std::string& value) {
    if (!option.choices.empty() && std::ranges::find(option.choices, value) == option.choices.end())
        throw InputError(option.flag + " takes " + joinText(option.choices, ", ") + ", not '" +
                         elided(value, 40) + "'." + didYouMean(value, option.choices));
}

Arguments argumentsOf(const CLI::App& parser, const Command& command) {
    Arguments arguments;
    if (!command.positionalName.empty())
        arguments.positional = parser.get_option(positionalKey(command))->results();
    for (const Option& option : command.options) {
        const CLI::Option* parsed = parser.get_option(option.flag);
        if (parsed->count() == 0)
            continue;
        if (parsed->count() > 1 && !option.repeatable)
            throw InputError(option.flag + " is given twice.");
        arguments.options[option.flag] = parsed->results();
        for (const std::string& value : parsed->results())
            requireChoice(option, value);
    }
    arguments.environment =
        std::make_shared<Environment>(userDataDirectory(), arguments.values("--device-file"));
    return arguments;
}

const Command& commandNamed(const std::string& name) {
    std::vector<std::string> names;
    for (const Command& command : allCommands()) {
        if (command.name == name)
            return command;
        names.push_back(command.name);
    }
    if (name.starts_with('-'))
        throw InputError("The command comes first, before " + elided(name, 40) +
                         ". See `rafter --help`.");
    if (name.find_first_of("./") != std::string::npos)
        throw InputError("There is no file or command '" + elided(name, 200) + "'.");
    throw InputError("Unknown command '" + elided(name, 40) + "'." + didYouMean(name, names) +
                     " See `rafter --help`.");
}

void requireNoExtras(const std::vector<std::string>& extras, const Command& command) {
    if (extras.empty())
        return;
    std::vector<std::string> flags;
    flags.reserve(command.options.size());
    for (const Option& option : command.options)
        flags.push_back(option.flag);
    throw InputError(command.name + " does not take '" + elided(extras.front(), 60) + "'." +
                     didYouMean(extras.front(), flags) + " See `rafter " + command.name +
                     " --help`.");
}

int parseAndRun(int argc, char** argv) {
    CLI::App program("How fast could a kernel be, how fast is it, and will quantizing it pay off?",
                     "rafter");
    program.set_version_flag("--version", "Rafter " + std::string(rafterVersion()));
    program.footer(
        "`rafter [FILE.rafter]` opens the window, and `rafter COMMAND --help` explains a command.\n"
        "Exit status: 0 done, 1 a case failed or was incorrect, 2 bad input, 130 interrupted.");
    program.allow_extras()->require_subcommand(0, 1);
    for (const Command& command : allCommands())
        declare(program, command);
    try {
        program.parse(argc, argv);
    } catch (const CLI::Success& helpOrVersion) {
        return program.exit(helpOrVersion);
    } catch (const CLI::ParseError& error) {
        throw InputError(error.what());
    }
    const Command& command = commandNamed(argv[1]);
    const CLI::App& parser = *program.get_subcommand(command.name);
    requireNoExtras(program.remaining(true), command);
    const Arguments arguments = argumentsOf(parser, command);
    refuseOverwrites(command, arguments);
    const int status = command.run(arguments);
    if (!std::cout.flush())
        throw std::runtime_error(
            "The output could not be written in full. Is the disk full, or stdout closed?");
    return status;
}

} // namespace

std::optional<std::string> Arguments::value(const std::string& flag) const {
    return has(flag) ? std::optional(options.at(flag).back()) : std::nullopt;
}

std::vector<std::string> Arguments::values(const std::string& flag) const {
    return has(flag) ? options.at(flag) : std::vector<std::string>();
}

std::vector<std::string> Arguments::items(const std::string& flag) const {
    std::vector<std::string> all;
    for (const std::string& list : values(flag))
        std::ranges::transform(splitText(list, ','), std::back_inserter(all),
                               [](std::string_view item) { return std::string(item); });
    return all;
}

std::optional<double> Arguments::number(const std::string& flag) const {
    const std::optional<std::string> text = value(flag);
    if (text && !parseNumber(*text))
        throw InputError(flag + " takes a number, not '" + elided(*text, 40) + "'.");
    return text ? parseNumber(*text) : std::nullopt;
}

int runCommandLine(int argc, char** argv) {
    const auto fail = [](const std::exception& error, int status) {
        printNote(std::string("rafter: ") + error.what());
        return status;
    };
    try {
        return parseAndRun(argc, argv);
    } catch (const InputError& error) {
        return fail(error, exitBadInput);
    } catch (const Cancelled& error) {
        return fail(error, exitInterrupted);
    } catch (const std::bad_alloc&) {
        printNote(
            "rafter: There is not enough memory for this. Try fewer workloads or a smaller file.");
        return exitCaseFailed;
    } catch (const std::exception& error) {
        return fail(error, exitCaseFailed);
    }
}

} // namespace rafter
