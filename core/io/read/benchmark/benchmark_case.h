#pragma once

#include "core/io/read/table/csv.h"
#include "core/io/read/text/number_text.h"
#include "core/protocol/result.h"
#include "core/workload/words.h"

// What the readers of other programs' benchmarks have in common.
namespace rafter {

// One kernel on one shape.
struct BenchmarkCase {
    std::size_t lineNumber = 0;
    WordLine line{Operation::Gemm};
    std::vector<Word> assumed; // words that the file leaves open, which the user's replace
    // The file shows that it is quantized, but not exactly how. The recipe in `line`, if there is
    // one, is then a guess, which any quantized recipe of the user's replaces.
    bool isRecipeOpen = false;
    std::string provider;
    std::string kernel;
    std::int64_t processors = 0; // of the GPU that it ran on; 0 if the file does not say
    std::string timeCell;
    std::optional<double> seconds; // empty where the tool wrote 0, -1, NaN or an error
    Status status = Status::Ok;
    std::string problem; // why it has no workload

    void set(const std::string& key, const std::string& value); // an empty value sets nothing
};

struct BenchmarkOutput {
    std::string toolName;
    std::string note; // what the reader assumes of this tool
    std::string deviceName;
    bool triesManyKernels = false; // for one case, of which only the quickest is kept
    std::vector<BenchmarkCase> cases;
};

// One row of a tool's table.
class BenchmarkRecord {
public:
    BenchmarkRecord(const Cells& header, const Cells& cells, const NumberStyle& numbers)
        : m_header(header), m_cells(cells), m_numbers(numbers) {}

    // `heading` is a pattern for findHeading(). The first two are empty without such a column.
    std::string_view cell(std::string_view heading) const;
    std::optional<double> number(std::string_view heading) const;
    bool has(std::string_view heading) const;
    bool isOn(std::string_view heading) const; // True, or a number other than 0

private:
    const Cells& m_header;
    const Cells& m_cells;
    const NumberStyle& m_numbers;
};

// The index of the first heading that fits, or the header's size. A pattern of letters and digits
// ignores punctuation, "*_ms" is any heading with that ending, and "a|b" is either.
std::size_t findHeading(const Cells& header, std::string_view pattern);
bool fitsHeading(std::string_view heading, std::string_view pattern);

// Sets the recipe from the types of the input and the weights, as the tool spells them. `fp8Recipe`
// says how 8-bit floats are scaled; empty if the file does not. Throws InputError if no recipe
// fits.
void setRecipeOfTypes(BenchmarkCase& read, std::string_view input, std::string_view weights,
                      const std::string& fp8Recipe = {});
void setOutputType(BenchmarkCase& read, std::string_view type);

// Sets the recipe that a kernel's name shows, as "CutlassNVFP4Groupwise" does.
void setRecipeOfName(BenchmarkCase& read, std::string_view name);

} // namespace rafter
