#include "core/io/read/source.h"

#include "core/io/read/text/text_input.h"

#include <system_error>

namespace rafter {

Source Source::file(const std::filesystem::path& path, std::string encoding) {
    const bool isStandardInput = path == "-";
    Source source{isStandardInput ? "/dev/stdin" : path, std::nullopt,
                  isStandardInput ? "the standard input" : path.string(), std::move(encoding)};
    std::error_code ignored;
    const std::filesystem::file_status status = std::filesystem::status(source.path, ignored);
    if (isStandardInput || is_fifo(status) || is_character_file(status))
        return {{}, readBytes(source), source.name, source.encoding};
    return source;
}

Source Source::pasted(std::string text, std::string name) {
    return {{}, std::move(text), std::move(name)};
}

} // namespace rafter
