#pragma once

#include "core/base/error.h"
#include "core/workload/workload.h"

#include <functional>

// The syntax `gemm m=1..8192 n=4096 k=4096 recipe=bf16,fp8-rowwise`.
namespace rafter {

constexpr std::size_t maxWorkloads = 1'000'000;

// An error in one word, whose key lets an editor point at it.
class WordError : public InputError {
public:
    WordError(std::string key, const std::string& message)
        : InputError(message), m_key(std::move(key)) {}
    const std::string& key() const { return m_key; }

private:
    std::string m_key;
};

struct Word {
    std::string key;
    std::string value; // may list or range over values, except for `name`
};

struct WordLine {
    std::optional<Operation> op;
    std::vector<Word> words;
    int convAxes = 0; // if it began with conv1d, conv2d or conv3d; 0 leaves it to `size`
};

// "gemm", or "conv3d". False if it names no operation.
bool readOperation(std::string_view name, WordLine& line);

const Word* findWord(const std::vector<Word>& words, std::string_view key); // may be null

// A value with spaces goes in double quotes, with \" and \\ inside.
WordLine splitWords(std::string_view text);

// As a shell hands them over: one word an argument, or a whole line in the first.
WordLine wordsFromArguments(const std::vector<std::string>& arguments);

// The values of "1,2", "1..8192" or "64..512+64".
std::vector<std::string> expandValues(const Word& word);

// Throws WordError if a word is given twice.
void requireDistinctKeys(const std::vector<Word>& words);

// The validated cross product, the last word varying fastest.
std::vector<Workload> expandWords(const WordLine& line);
std::vector<Workload> parseWorkloads(std::string_view text);
Workload parseWorkload(std::string_view text); // exactly one

// A line of a file or suite, which the user's words may still complete or override.
struct SourceRow {
    WordLine line;
    std::string place; // "shapes.csv, line 3", for errors
    // For a classifier, whose rows are images. If above 0, overriding `batch` sets m to batch times
    // this.
    std::int64_t rowsPerImage = 0;
};

// Each override applies to the rows whose operation has that word; one that applies to none is an
// error. Rows keep their order, and the overrides vary within each.
std::vector<Workload> expandRows(const std::vector<SourceRow>& rows,
                                 const std::vector<Word>& overrides);

// The canonical words, without defaults. They parse back to an equal workload.
WordLine toWordLine(const Workload& workload);
std::string toWords(const Workload& workload);

// The words without `name` and `count`: equal for workloads that do the same work.
std::string caseKey(const Workload& workload);
Workload byAnyProvider(Workload workload);

// The name, or a short form of the shape such as "4096×4096×4096".
std::string labelOf(const Workload& workload);

struct WordInfo {
    std::string key;
    std::string help;
    std::string defaultValue; // empty if required, or if it depends on the device
    bool required = false;
    Names choices; // empty unless the values can be listed
};

struct WordRule : WordInfo {
    std::function<void(Workload&, std::string_view)> read; // throws InputError
    // The word is left out if this gives "" or the default.
    std::function<std::string(const Workload&)> write;
    bool alwaysWritten = false;
    // Whether the word has the value that other words imply, in which case it is left out. May be
    // null.
    bool (*isImplied)(const Workload&) = nullptr;
};

// In canonical order, which is also the order of reading: `size` sets up the axes for `kernel`.
const std::vector<WordRule>& wordsOf(Operation op);
bool hasWord(Operation op, std::string_view key);
// The words of all operations, each once.
const std::vector<WordInfo>& vocabulary();

} // namespace rafter
