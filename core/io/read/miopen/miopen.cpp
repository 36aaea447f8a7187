#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/omissions.h"
#include "core/io/read/shape_readers.h"
#include "core/io/read/table/spellings.h"
#include "core/io/read/text/size_arithmetic.h"
#include "core/io/read/text/text_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

// MIOpenDriver command lines, as scripts hold them and as MIOPEN_ENABLE_LOGGING_CMD prints them.
namespace rafter {
namespace {

class DriverCommand {
public:
    explicit DriverCommand(std::string_view text) {
        std::vector<std::string_view> tokens = splitText(text, ' ');
        std::erase(tokens, "");
        for (std::size_t index = 0; index < tokens.size(); ++index) {
            const std::string_view token = tokens[index];
            const std::size_t equals = token.find('=');
            if (isOneOf(token, {"#", "|", ">", ">>", "&&", ";"}))
                break;
            if (index == 0)
                m_name = token;
            else if (token.starts_with('-') && equals != token.npos)
                m_flags[keyOf(token.substr(0, equals))] = token.substr(equals + 1);
            else if (token.starts_with('-'))
                m_flags[keyOf(token)] = index + 1 < tokens.size() ? tokens[++index] : "";
        }
    }

    const std::string& name() const { return m_name; }

    std::string text(const char* longFlag, const char* shortFlag) const {
        for (const char* flag : {longFlag, shortFlag}) {
            if (const auto found = m_flags.find(flag); found != m_flags.end())
                return found->second.empty() ? "(nothing)" : found->second;
        }
        return {};
    }

    std::int64_t number(const char* longFlag, const char* shortFlag,
                        std::optional<std::int64_t> fallback = std::nullopt) const {
        const std::string value = text(longFlag, shortFlag);
        if (const std::optional<std::int64_t> parsed =
                value.empty() ? fallback : parseInteger(value))
            return *parsed;
        throw InputError(value.empty()
                             ? fmt::format("-{} (--{}) is missing.", shortFlag, longFlag)
                             : fmt::format("-{} (--{}) is '{}', which is not a whole number.",
                                           shortFlag, longFlag, elided(value, 40)));
    }

    // A flag that looks like part of the shape, but that the driver does not have; or "".
    std::string misspeltFlag() const {
        for (const auto& [key, value] : m_flags) {
            const bool isGlued = key.size() > 1 && parseInteger(std::string_view(key).substr(1));
            const bool isKnown =
                isListed(key, "conv_stride_d conv_stride_h conv_stride_w pad_d pad_h pad_w "
                              "pad_mode pad_val trans_output_pad_d trans_output_pad_h "
                              "trans_output_pad_w dilation_d dilation_h dilation_w group_count");
            if (isGlued || (!isKnown && m_name.starts_with("conv") &&
                            containsAny(key, {"stride", "pad", "dilation", "group"})))
                return key;
        }
        return {};
    }

private:
    static std::string keyOf(std::string_view flag) {
        return std::string(flag.substr(std::min(flag.find_first_not_of('-'), flag.size())));
    }

    std::string m_name;
    std::map<std::string, std::string> m_flags;
};

std::vector<ConvAxis> driverAxes(const DriverCommand& command) {
    const auto padded = [](ConvAxis axis) {
        axis.padAfter = axis.padBefore;
        return axis;
    };
    std::vector<ConvAxis> axes;
    if (command.number("spatial_dim", "_", 2) == 3)
        axes.push_back(padded(
            {command.number("in_d", "!"), command.number("fil_d", "@"),
             command.number("conv_stride_d", "#", 1), command.number("pad_d", "$", 0), 0,
             command.number("dilation_d", "^", 1), command.number("trans_output_pad_d", "%", 0)}));
    axes.push_back(padded({command.number("in_h", "H"), command.number("fil_h", "y"),
                           command.number("conv_stride_h", "u", 1), command.number("pad_h", "p", 0),
                           0, command.number("dilation_h", "l", 1),
                           command.number("trans_output_pad_h", "Y", 0)}));
    axes.push_back(padded({command.number("in_w", "W"), command.number("fil_w", "x"),
                           command.number("conv_stride_w", "v", 1), command.number("pad_w", "q", 0),
                           0, command.number("dilation_w", "j", 1),
                           command.number("trans_output_pad_w", "X", 0)}));
    return axes;
}

ConvShape driverConv(const DriverCommand& command) {
    ConvShape conv{command.number("batchsize", "n"),
                   command.number("in_channels", "c"),
                   command.number("out_channels", "k"),
                   command.number("group_count", "g", 1),
                   driverAxes(command),
                   command.text("mode", "m") == "trans",
                   Layout::Nchw};
    const std::string padMode = command.text("pad_mode", "z");
    for (ConvAxis& axis : conv.axes) {
        if (conv.transposed)
            break;
        axis.outputPad = 0;
        if (padMode == "same")
            padAsSame(axis);
        if (padMode == "same" || padMode == "valid") // the driver pads both sides alike
            axis.padAfter = axis.padBefore = padMode == "same" ? axis.padBefore : 0;
    }
    for (const std::string& layout :
         {command.text("out_layout", "O"), command.text("in_layout", "I")}) {
        if (!layout.empty())
            conv.layout = layout.ends_with('C') ? Layout::Nhwc : Layout::Nchw;
    }
    return conv;
}

// -F is a mask: 1 forward, 2 backward data, 4 backward weights. 0, the default, means all.
std::vector<Pass> driverPasses(const DriverCommand& command) {
    const std::int64_t mask = command.number("forw", "F", 0);
    if (mask < 0 || mask > 7)
        throw InputError(fmt::format("-F (--forw) must be from 0 to 7, not {}.", mask));
    if (mask == 0 || mask == 7)
        return {Pass::Training};
    std::vector<Pass> passes;
    for (const Pass pass : {Pass::Inference, Pass::Dgrad, Pass::Wgrad}) {
        if ((mask & (1 << static_cast<int>(pass))) != 0)
            passes.push_back(pass);
    }
    return passes;
}

// Why the command's shape may not be the one that was meant, or "".
std::string doubtAbout(const DriverCommand& command) {
    if (const std::string flag = command.misspeltFlag(); !flag.empty())
        return fmt::format(
            "MIOpenDriver has no flag '{}'. It takes, for example, -u 2 or --conv_stride_h 2.",
            elided(flag, 30));
    if (command.name().starts_with("conv") && command.text("spatial_dim", "_").empty() &&
        command.number("in_d", "!", 1) > 1)
        return "it has a depth (--in_d) but no --spatial_dim 3, without which the driver runs it "
               "in 2-D.";
    return {};
}

// Empty if the command is no convolution or GEMM in a known type.
std::vector<Workload> driverWorkloads(const DriverCommand& command) {
    const std::string& name = command.name();
    if (!name.starts_with("conv") && !name.starts_with("gemm"))
        return {};
    const std::vector<Word> recipe = recipeWords(name.size() > 4 ? name.substr(4) : "fp32");
    if (recipe.empty())
        return {};
    Workload workload;
    workload.recipe = recipeNamed(recipe.front().value);
    if (workload.recipe->isQuantized())
        workload.quantize = QuantizeMode::None;
    if (name.starts_with("gemm")) {
        workload.gemm() = {command.number("batch_count", "b", 1), command.number("a_h", "m"),
                           command.number("b_w", "n"), command.number("a_w", "k")};
        return {workload};
    }
    workload.shape = driverConv(command);
    workload.bias = command.number("bias", "b", 0) != 0;
    std::vector<Workload> workloads;
    for (const Pass pass : driverPasses(command)) {
        workload.pass = pass;
        workloads.push_back(workload);
    }
    return workloads;
}

} // namespace

SourceRows readMiopenLines(std::string_view text, const std::string& sourceName) {
    SourceRows read;
    Omissions skipped;
    for (std::size_t next = 1; !text.empty(); ++next) {
        const std::string place = fmt::format("line {}", next);
        std::string line(trimmed(takeLine(text)));
        for (; line.ends_with('\\'); ++next) {
            line.back() = ' ';
            line += trimmed(takeLine(text));
        }
        replaceAll(line, "\u00A0", " ");
        std::ranges::replace_if(
            line, [](char letter) { return containsText("\t\"',", {&letter, 1}); }, ' ');
        const std::size_t program = line.find("MIOpenDriver");
        if (line.starts_with('#') || (program == line.npos && !line.starts_with("conv")))
            continue;
        const DriverCommand command(
            program == line.npos ? line
                                 : line.substr(std::min(line.find(' ', program), line.size())));
        // `uniq -c` puts the count in front.
        const std::int64_t count = parseInteger(line.substr(0, line.find(' '))).value_or(1);
        try {
            if (const std::string doubt = doubtAbout(command); !doubt.empty()) {
                skipped.add(doubt, place);
                continue;
            }
            std::vector<Workload> workloads = driverWorkloads(command);
            if (workloads.empty())
                skipped.add(fmt::format("'{}' is no convolution or GEMM that Rafter knows.",
                                        elided(command.name(), 30)),
                            place);
            for (Workload& workload : workloads) {
                workload.count = count;
                validate(workload);
                read.rows.push_back(
                    {toWordLine(workload), fmt::format("{}, {}", sourceName, place)});
            }
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}, {}: {}", sourceName, place, error.what()));
        }
        limit::require(read.rows.size(), limit::tableRows, "commands", sourceName);
    }
    skipped.appendTo(read.notes, "command", "commands");
    if (read.rows.empty())
        failWithNotes(sourceName + " has no MIOpenDriver convolution or GEMM.", read.notes);
    return read;
}

} // namespace rafter
