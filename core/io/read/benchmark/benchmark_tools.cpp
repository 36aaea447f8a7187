#include "core/io/read/benchmark/benchmark_tools.h"

#include "core/base/text.h"
#include "core/base/text_search.h"
#include "core/io/read/text/size_arithmetic.h"

#include <fmt/format.h>

namespace rafter {
namespace {

// "(16, 4096, 4096)" or "[3, 0, 5]".
Names listedNumbers(std::string_view cell) {
    std::string text(cell);
    std::erase_if(text, [](char letter) { return containsText("()[] ", {&letter, 1}); });
    Names numbers;
    for (const std::string_view part : splitText(text, ','))
        numbers.emplace_back(part);
    return numbers;
}

// The heading, such as "(B, M, N, K)", names the sizes in each cell.
void setListedSizes(const BenchmarkRecord& record, BenchmarkCase& read) {
    const bool isBatched = record.has("(b,m,n,k)");
    const Names sizes = listedNumbers(record.cell("(m,n,k)|(b,m,n,k)"));
    if (sizes.size() != (isBatched ? 4 : 3))
        throw InputError("its sizes must be listed under the heading (M, N, K) or (B, M, N, K).");
    auto size = sizes.rbegin();
    for (const char* key : {"k", "n", "m", "batch"}) {
        if (size != sizes.rend())
            read.set(key, *size++);
    }
}

void completeTritonbench(const BenchmarkRecord& record, BenchmarkCase& read) {
    setListedSizes(record, read);
    setRecipeOfName(read, read.provider);
}

// With groups, M is each group's rows: one number if they are equal, and else a list.
void setGroupRows(const BenchmarkRecord& record, BenchmarkCase& read) {
    const Word* m = findWord(read.line.words, "m");
    if (!m || (!record.number("groups|g") && !m->value.starts_with('[')))
        return;
    const Names rows = listedNumbers(m->value);
    std::int64_t total = 0;
    for (const std::string& each : rows)
        total = checkedProduct(total + checkedProduct(parseInteger(each).value_or(0), 1), 1);
    const std::int64_t groups =
        rows.size() > 1 ? std::ssize(rows)
                        : asWholeNumber(record.number("groups|g").value_or(1)).value_or(0);
    read.set("m", std::to_string(rows.size() > 1 ? total : checkedProduct(total, groups)));
    read.set("groups", std::to_string(groups));
    if (rows.size() > 1)
        read.set("split", joinText(rows, "/"));
}

void completeFbgemm(const BenchmarkRecord& record, BenchmarkCase& read) {
    if (record.has("opname")) {
        read.provider = record.cell("opname");
        setListedSizes(record, read);
    }
    setGroupRows(record, read);
    setRecipeOfName(read, read.provider);
    // Every kernel there without a plain type in its name is quantized.
    read.isRecipeOpen |= !findWord(read.line.words, "recipe");
}

void completeTorchao(const BenchmarkRecord& record, BenchmarkCase& read) {
    if (record.number("kernelsize"))
        throw InputError("the file has no stride or padding for its convolutions.");
    read.isRecipeOpen = squashed(read.provider) != "bbf16gemms";
    read.set("recipe", read.isRecipeOpen ? "fp8-tensorwise" : "bf16");
    read.provider = "torchao";
    // Only the script for inference has the columns of convolutions.
    if (!record.has("kernelsize"))
        read.assumed.push_back({"pass", "training"});
}

// "f16:row" gives "f16".
std::string_view cutlassType(const BenchmarkRecord& record, std::string_view heading) {
    return record.cell(heading).substr(0, record.cell(heading).find(':'));
}

void setCutlassOutcome(const BenchmarkRecord& record, BenchmarkCase& read) {
    read.provider = record.cell("provider");
    read.kernel = record.cell("operation");
    const std::string disposition = squashed(record.cell("disposition"));
    read.status = disposition == "incorrect" ? Status::Incorrect
                  : isListed(disposition, "passed notverified notrun") &&
                          isOneOf(squashed(record.cell("status")), {"success", ""})
                      ? Status::Ok
                      : Status::Failed;
    if (const Word* recipe = findWord(read.line.words, "recipe");
        recipe && recipe->value == "fp32" && squashed(record.cell("opclass")) == "tensorop")
        read.set("recipe", "tf32");
}

void completeCutlassGemm(const BenchmarkRecord& record, BenchmarkCase& read) {
    const std::string kind = squashed(record.cell("operationkind"));
    const std::string_view kernel = record.cell("operation");
    if (!isListed(kind, "gemm blockscaledgemm blockwisegemm") ||
        containsAny(kernel, {"spgemm", "sptensorop", "grouped"}))
        throw InputError(
            "of the CUTLASS profiler's operations, Rafter reads dense GEMMs and convolutions.");
    if (record.has("a"))
        setRecipeOfTypes(read, cutlassType(record, "a"), cutlassType(record, "b"),
                         kind == "blockscaledgemm" ? "mxfp8"
                         : kind == "blockwisegemm" ? "fp8-block"
                                                   : "fp8-tensorwise");
    if (kind == "blockscaledgemm" && containsText(kernel, "ue4m3"))
        read.set("recipe", "nvfp4");
    setOutputType(read, cutlassType(record, record.has("d") ? "d" : "c"));
    if (record.isOn("beta") && cutlassType(record, "c") != "void")
        read.set("addend", "1");
    setCutlassOutcome(record, read);
}

void completeCutlassConv(const BenchmarkRecord& record, BenchmarkCase& read) {
    read.line.op = Operation::Conv;
    const auto perAxis = [&](std::string_view headings) {
        Names values;
        for (const std::string_view heading : splitText(headings, ' ')) {
            if (const std::optional<double> value = record.number(heading))
                values.push_back(fmt::format("{}", *value));
        }
        return joinText(values, "x");
    };
    read.set("size", perAxis("d h w"));
    read.set("kernel", perAxis("t r s"));
    read.set("pad", perAxis("padd padh padw"));
    read.set("stride", perAxis("strided strideh stridew"));
    read.set("dilation", perAxis("dilationd dilationh dilationw"));
    const std::string kind = squashed(record.cell("convkind"));
    read.set("pass", kind == "fprop" ? "inference" : kind);
    // The columns name the tensors of the forward pass.
    const char* written = kind == "dgrad" ? "activation" : kind == "wgrad" ? "filter" : "output";
    const std::string_view operand = cutlassType(record, kind == "dgrad" ? "filter" : "activation");
    setRecipeOfTypes(read, operand, kind == "fprop" ? cutlassType(record, "filter") : operand,
                     "fp8-tensorwise");
    setOutputType(read, cutlassType(record, written));
    setCutlassOutcome(record, read);
}

// BLAS is column-major, so its A holds the weights and its n is the rows.
void completeHipblaslt(const BenchmarkRecord& record, BenchmarkCase& read) {
    if (record.isOn("groupedgemm"))
        throw InputError("the output does not give the sizes of a grouped GEMM's groups.");
    const std::optional<double> scale = record.number("scalea");
    setRecipeOfTypes(read, record.cell("btype"), record.cell("atype"),
                     !scale       ? ""
                     : scale < 2  ? "fp8-tensorwise"
                     : scale == 2 ? "fp8-rowwise"
                                  : "mxfp8");
    if (containsText(record.cell("computetype"), "xf32"))
        read.set("recipe", "tf32");
    setOutputType(read, record.cell("dtype"));
    read.set("addend", record.isOn("beta") ? "1" : "");
    read.set("bias", record.isOn("biasvector") ? "1" : "");
    read.set("act", record.cell("activationtype") == "relu" ? "relu" : "");
    read.provider = "hipBLASLt";
}

void setAiterKernel(const BenchmarkRecord& record, BenchmarkCase& read) {
    read.kernel = record.cell("kernelname|kernelname1");
    read.provider = "AITER";
    read.processors = asWholeNumber(record.number("cunum").value_or(0)).value_or(0);
}

void completeAiterGemm(const BenchmarkRecord& record, BenchmarkCase& read) {
    setAiterKernel(record, read);
    if (const std::string_view type = record.cell(record.has("qdtypew") ? "qdtypew" : "dtype");
        !type.empty()) {
        setRecipeOfTypes(read, type, type,
                         containsText(read.kernel, "blockscale") ? "fp8-block" : "");
    } else {
        // The file's name tells, and some kernels' names do too.
        setRecipeOfName(read, read.kernel);
        read.isRecipeOpen |= !findWord(read.line.words, "recipe");
    }
    setOutputType(read, record.cell("outdtype"));
    read.set("bias", record.isOn("bias") ? "1" : "");
}

void completeAiterExperts(const BenchmarkRecord& record, BenchmarkCase& read) {
    read.line.op = Operation::Moe;
    setAiterKernel(record, read);
    if (!record.isOn("useg1u1"))
        throw InputError("its experts have no gate, which a moe row assumes.");
    const std::string scales = lowerCase(record.cell("qtype"));
    setRecipeOfTypes(read, record.cell("qdtypea"), record.cell("qdtypew"),
                     scales.ends_with("tensor")  ? "fp8-tensorwise"
                     : scales.ends_with("token") ? "fp8-rowwise"
                     : scales.ends_with("x128")  ? "fp8-block"
                     : scales.ends_with("x32")   ? "mxfp8"
                                                 : "");
}

} // namespace

const std::vector<BenchmarkTool>& benchmarkTools() {
    // clang-format off
    static const std::vector<BenchmarkTool> tools = {
        {"tritonbench", "(m,n,k)|(b,m,n,k)|xval *-latency", "", "*-latency", "ms", completeTritonbench},
        {"FBGEMM's or MSLK's benchmark", "m n k *_sim|*_sqnr *_ms", "m=m n=n k=k batch=b", "*_ms", "ms", completeFbgemm},
        {"MSLK's benchmark", "opname (m,n,k) sim|sqnr ms", "", "ms", "ms", completeFbgemm},
        {"torchao's roofline", "fwdm|m fwdk|k fwdn|n rbf16gemms|bbf16gemms", "m=fwdm|m n=fwdn|n k=fwdk|k", "bbf16gemms|bfp8gemms", "s", completeTorchao,
         "Only the measured GEMMs, b_bf16_gemm_s and b_fp8_gemm_s, were read. The r_ columns are modelled, and the e2e ones include other layers."},
        {"the CUTLASS profiler", "operationkind disposition runtime convkind", "batch=n cin=c cout=k groups=g", "runtime", "ms", completeCutlassConv, "", true},
        {"the CUTLASS profiler", "operationkind disposition runtime", "m=m n=n k=k batch=batchcount", "runtime", "ms", completeCutlassGemm, "", true},
        {"hipblaslt-bench", "transb m n k atype btype us", "m=n n=m k=k batch=batchcount", "us", "us", completeHipblaslt,
         "BLAS is column-major, so its n was read as the rows (m), and its m as the output features (n).", true},
        {"AITER's tuner", "token modeldim interdim expert topk qdtypew us|totalus", "tokens=token hidden=modeldim inter=interdim experts=expert topk=topk", "us|totalus", "us", completeAiterExperts},
        {"AITER's tuner", "m n k us cunum|qdtypew|kernelid|solidx", "m=m n=n k=k batch=b", "us", "us", completeAiterGemm},
    };
    // clang-format on
    return tools;
}

} // namespace rafter
