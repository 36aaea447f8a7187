#include "app/cli/overwrite_guard.h"

#include "app/targets/saved_targets.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace rafter {
namespace {

struct NamedFile {
    std::filesystem::path path;
    std::string namedBy;
    FileUse use = FileUse::Reads;
};

void addInput(const std::string& name, const std::string& namedBy, std::vector<NamedFile>& files) {
    const std::filesystem::path path = name == "-" ? "/dev/stdin" : name;
    files.push_back({path, namedBy});
    // A model's folder stands for these.
    files.push_back({path / "config.json", namedBy});
    for (const std::filesystem::path& weights : filesIn(path, ".safetensors"))
        files.push_back({weights, namedBy});
}

std::vector<NamedFile> filesOf(const Command& command, const Arguments& arguments) {
    std::vector<NamedFile> files;
    for (const std::string& argument : arguments.positional) {
        if (command.positionalName.starts_with("FILE"))
            addInput(argument, "the input", files);
    }
    for (const std::string& id : arguments.items("--device")) {
        if (lowerCase(id).ends_with(".json"))
            files.push_back({id, "--device"});
    }
    for (const std::string& name : arguments.values("--target"))
        files.push_back({savedTargetNamed(name).workerPath, "the worker of --target"});
    if ((::fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND) != 0)
        files.push_back({"/dev/stdout", "the one that >> appends to"});
    for (const Option& option : command.options) {
        for (const std::string& value : arguments.values(option.flag)) {
            if (option.fileUse == FileUse::Reads)
                addInput(value, option.flag, files);
            else if (option.fileUse != FileUse::None && value != "-")
                files.push_back({value, option.flag, FileUse::Replaces});
            if (value == "-" && (option.fileUse == FileUse::Replaces || option.flag == "--session"))
                throw InputError(fmt::format("{} needs a file's name, and cannot write to stdout. "
                                             "For a file named -, write ./-.",
                                             option.flag));
        }
    }
    return files;
}

} // namespace

void refuseOverwrites(const Command& command, const Arguments& arguments) {
    const std::vector<NamedFile> files = filesOf(command, arguments);
    for (const NamedFile& output : files) {
        if (output.use != FileUse::Replaces)
            continue;
        requireNoSession(output.path);
        for (const NamedFile& other : files) {
            if (&other != &output && isSameFile(output.path, other.path))
                throw InputError(fmt::format("{} would overwrite {}, which is the same file as {}. "
                                             "Write the output to another file.",
                                             output.namedBy, output.path.string(), other.namedBy));
        }
    }
}

} // namespace rafter
