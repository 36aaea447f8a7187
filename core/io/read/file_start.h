#pragma once

#include "core/io/read/source.h"
#include "core/io/read/table/text_table.h"

#include <initializer_list>

namespace rafter {

// The start of a text file, and the tests that tell formats apart. Private to this
// folder.
class FileStart {
public:
    // Throws InputError, with the remedy, for a file that people mistake for one that Rafter reads.
    FileStart(const Source& source, std::string_view bytes);

    std::string_view text() const { return m_text; }
    std::string_view firstLine() const; // skipping empty lines and comments
    bool isJson() const { return m_isJson; }
    bool hasJsonKey(std::initializer_list<std::string_view> anyOf) const;
    // A table's headings, or the keys of JSON records. Empty unless some of them name sizes.
    const Cells& header() const;
    bool hasColumn(std::string_view squashedName) const;

    bool isWorkerOutput() const;
    bool isWordLines() const;

private:
    const Source& m_source;
    std::string m_text;
    bool m_isJson = false;
    mutable std::optional<Cells> m_header;
};

} // namespace rafter
