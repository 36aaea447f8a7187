#include "app/cli/commands.h"
#include "core/base/resources.h"
#include "core/base/text.h"
#include "core/io/write/row_fields.h"
#include "core/workload/words.h"

#include <fmt/format.h>

#include <iostream>

namespace rafter {
namespace {

std::string roff(std::string_view text) {
    std::string escaped = "\\&";
    for (const char letter : text)
        escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
    return escaped;
}

std::string roffItem(std::string_view term, std::string_view meaning) {
    return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(meaning));
}

std::string roffSection(const Command& command) {
    std::string text = fmt::format(".SS rafter {} {}\n{}.\n", command.name, command.positionalName,
                                   roff(command.summary));
    if (!command.positionalName.empty())
        text += roffItem(command.positionalName, command.positionalHelp);
    for (const Option& option : command.options)
        text += roffItem(
            fmt::format("{}{} {}", option.shortFlag.empty() ? "" : option.shortFlag + ", ",
                        option.flag,
                        option.choices.empty() ? option.valueName : joinText(option.choices, "|")),
            option.help);
    for (const std::string& example : command.examples)
        text += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(example));
    return text;
}

int runManual(const Arguments&) {
    std::cout << fmt::format(R"(.TH RAFTER 1 "" "Rafter {}"
.SH NAME
rafter \- rooflines and measurements for quantized kernels
.SH SYNOPSIS
\fBrafter\fR [\fIFILE\fR.rafter]
.br
\fBrafter\fR \fICOMMAND\fR [\fIOPTIONS\fR]
.SH DESCRIPTION
Rafter says how fast a GEMM, convolution or observer could be, how fast it is, and whether
quantizing it pays off. Without a command it opens its window.
.SH COMMANDS
)",
                             rafterVersion());
    for (const Command& command : allCommands())
        std::cout << roffSection(command);
    std::cout << ".SH WORDS\n"
              << roff("a,b is a list, 1..8192 doubles from 1 to 8192, and 64..512+64 counts in "
                      "steps of 64.")
              << '\n';
    for (const WordInfo& word : vocabulary())
        std::cout << roffItem(
            word.key + "=" +
                (word.choices.empty() ? word.defaultValue : joinText(word.choices, ", ")),
            word.help);
    std::cout << ".SH OUTPUT FIELDS\n";
    for (const RowField& field : rowFields()) {
        if (field.value)
            std::cout << roffItem(field.name, field.help);
    }
    std::cout << ".SH WORKERS\n"
              << roffItem("rafter-cpu, rafter-cuda [--device N]",
                          "The programs that measure. Rafter starts them itself; in a batch queue, "
                          "give one the file from `rafter job` on stdin and import its stdout.")
              << roffItem("rafter-torch [--device cpu|cuda[:N]]",
                          "The same, for PyTorch's kernels and your own. It needs a Python that "
                          "has PyTorch.")
              << ".SH EXIT STATUS\n0 done, 1 a case failed or was incorrect, 2 bad usage or input, "
                 "130 interrupted.\n"
              << ".SH FILES\n"
              << roffItem("~/.local/share/rafter",
                          "Your devices, calibrations and recovery files.");
    return exitDone;
}

} // namespace

Command manualCommand() {
    return {"manual", "Print the man page", "", "", {}, {"rafter manual | man -l -"}, runManual};
}

} // namespace rafter
