#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// A command describes itself as data, from which come parsing, help, man page and completion.
namespace rafter {

constexpr int exitDone = 0;
constexpr int exitCaseFailed = 1;
constexpr int exitBadInput = 2;
constexpr int exitInterrupted = 130;

// What a command does with the file that an option names. A session counts as read, since commands
// only add to it.
enum class FileUse { None, Reads, Replaces, ReplacesOrPrints };

struct Option {
    std::string flag;      // "--session"
    std::string valueName; // "FILE"; empty for a switch
    std::string help;
    std::vector<std::string> choices;
    std::string shortFlag; // "-o"
    bool repeatable = false;
    FileUse fileUse = FileUse::None;
};

inline Option naming(FileUse use, Option option) {
    option.fileUse = use;
    return option;
}

class Environment;

struct Arguments {
    std::vector<std::string> positional;
    std::map<std::string, std::vector<std::string>> options; // those given, by flag
    std::shared_ptr<Environment> environment;

    bool has(const std::string& flag) const { return options.contains(flag); }
    std::optional<std::string> value(const std::string& flag) const;
    std::vector<std::string> values(const std::string& flag) const;
    std::vector<std::string> items(const std::string& flag) const; // its values, split at commas
    std::optional<double> number(const std::string& flag) const;   // throws InputError
};

struct Command {
    std::string name;
    std::string summary;
    std::string positionalName; // empty if it takes none
    std::string positionalHelp;
    std::vector<Option> options;
    std::vector<std::string> examples;
    // InputError becomes exit status 2, Cancelled 130, and any other exception 1.
    int (*run)(const Arguments& arguments) = nullptr;
};

const std::vector<Command>& allCommands();

// Parses and runs a command line whose first argument is a command or a flag.
int runCommandLine(int argc, char** argv);

} // namespace rafter
