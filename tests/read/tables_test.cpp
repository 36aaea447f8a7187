#include "core/io/read/formats.h"
#include "core/io/read/input_limits.h"
#include "core/workload/geometry.h"
#include "tests/fuzz/fuzz_targets.h"
#include "tests/read/reading.h"

namespace rafter::test {
namespace {

std::string asUtf16(std::string_view ascii) {
    std::string bytes = "\xFF\xFE";
    for (const char letter : ascii)
        bytes += {letter, '\0'};
    return bytes;
}

TEST(ShapeTable, ReadsEverySpellingAlike) {
    const Lines spellings = {
        "m,n,k\n16,14336,4096\n",
        "K;M;N\r\n4096;16;14336",
        "\xEF\xBB\xBFm\tn\tk\r16\t14,336\t4,096\r",
        asUtf16("m\tn\tk\r\n16\t14336\t4096\r\n"),
        "Layer sizes, batch 1\n\nsep=;\n M ; N ; K ;\n;;;\n16;14.336;4.096;\nTotal;14.336;4.096\n",
        "\"m\", \"n\", \"k\"\n\"16\", \"14,336\", \"4 096\"\n",
        "m,n,k\n16.0,1.4336E+04,4096.000\n",
        "m;n;k\n16;14'336;4\u00A0096\n",
        "```\n| m | n | k |\n|--:|--:|--:|\n| 16 | 14336 | 4096 |\n```\n",
        "      M        N       K\n0  16.0  14336.0  4096.0\n",
        "# m,n,k\n# 1,1,1\n16,14336,4096\n",
        "M (tokens),Out Features,In Features,Owner\n16,14336,4096,me\n",
        "MxKxN\n16x4096x14336\n",
        "workload\ngemm m=16 n=14336 k=4096\n",
        "# words\ngemm m=16 n=14336 k=4096\n",
        R"([{"M": 16, "N": "14336", "K": 4096.0, "loss": NaN},])",
        "// sizes\n{\"shapes\": [{\"m\": 16, \"n\": 14336, \"k\": 4096}]}",
        R"({"m": {"0": 16}, "n": {"0": 14336}, "k": {"0": 4096}})",
        R"({"k": 4096, "shapes": [{"m": 16, "n": 14336}]})",
    };
    for (const std::string& text : spellings)
        EXPECT_THAT(pastedWords(text), ElementsAre("gemm m=16 n=14336 k=4096")) << text;
}

TEST(ShapeTable, NamesTheCauseAndThePlace) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"", "is empty"},
        {"m,n,k\n", "no rows"},
        {"1024,4096,512\n", "order is ambiguous"},
        {"m,n,k\n1,2,3\n1,024,2,3\n", "line 3 has 4 cells"},
        {"m,n,k\n\n1,0,3\n", "line 3: n must be at least 1"},
        {"m,n,k\n1,2.5,3\n", "not a whole number"},
        {"m;n;k\n1;2,5;3\n", "not a whole number"},
        {"m;n;k\n1.000;2.000;3.000\n", "'1.000' is ambiguous"},
        {"m,n\n1,2\n", "needs the word k="},
        {"m,n,k,M\n1,2,3,4\n", "two columns named"},
        {"op,m,n,k\ngemmm,1,2,3\n", "Did you mean 'gemm'"},
        {"name,m,n,k\n\"a,1,2,3\nb,1,2,3\n", "line 2: a quote opens"},
        {"shape\n1x2x3\n", "order of the sizes is ambiguous"},
        {"cin,cout,size,kernel\n1,1,8x8,\"3,5\"\n", "ambiguous"},
        {"op;cin;cout;size;kernel\nconv2d;1;1;224,224;3", "'224,224' is ambiguous"},
        {"cin;cout;size;kernel;pad\n1;1;8x8;3;1,0", "'1,0' is ambiguous"},
        {"cin,cout,input_size,kernel\n3,8,224,3", "a length or a square"},
        {"n,c,h,k,r\n1,3,56,8,3", "a length or a square"},
        {"type,cin,cout,input,kernel\nConv2d,3,8,9x9x3,3", "has 3 extents"},
        {"cin,cout,input,kernel\n3,8,3x9x9,3", "may include the channels"},
        {"type,cin,cout,h,w,kernel\nupconv,3,8,9,9,3", "'upconv' is no convolution"},
        {"op,cin,cout,h,w,kernel\nConv2dNormActivation,3,8,9,9,3", "Unknown operation"},
        {"n,cin,cout,h,w,kh,kw,m,k\n32,8,8,9,9,3,3,1568,72", "name it batch"},
        {"m,n,k,type\n1,2,3,fp8_e5m2", "recipe=fp8_e5m2"},
        {"PK\x03\x04", "Save a sheet as CSV"},
        {R"([{"m": 1, "n": 2)", "cut off"},
        {"Dear reader", "no format that Rafter reads"},
    };
    for (const auto& [text, cause] : cases)
        EXPECT_THAT(pasteError(text), HasSubstr(cause)) << text;
}

TEST(ShapeTable, KeepsExtentsApartAndFollowsTheType) {
    const std::string header = "type,cin,cout,size,kernel\n";
    const std::vector<std::pair<std::string, std::string>> cases = {
        {header + "conv2d,4,8,56 56,[3 5]", "conv cin=4 cout=8 size=56x56 kernel=3x5"},
        {header + "conv2d,4,8,224 224,3 × 5", "conv cin=4 cout=8 size=224x224 kernel=3x5"},
        {header + "conv1d,4,8,\"16,000\",\"(3,)\"", "conv cin=4 cout=8 size=16000 kernel=3"},
        {header + "DepthwiseConv2D,4,4,9,3", "conv cin=4 cout=4 size=9x9 kernel=3 groups=4"},
        {"op,batch,seq_len,n,k\nbmm,32,512,8,64", "gemm batch=32 m=512 n=8 k=64"}};
    for (const auto& [text, words] : cases)
        EXPECT_EQ(pastedWords(text), canonical({words})) << text;
    EXPECT_EQ(pastedWords(R"({"m": [1, 16], "n": [2, 3], "k": [4, 5]})"),
              canonical({"gemm m=1 n=2 k=4", "gemm m=16 n=3 k=5"}));
}

TEST(ShapeTable, NotesWhatItAssumes) {
    const std::string conv = "MIOpenDriver conv -n 2 -c 4 -H 8 -W 8 -k 4 -y 3 -x 3 ";
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"m,n,k,dtype\n1,2,3,torch.float8_e4m3fn", "Plain fp8"},
        {"m,n,k,type\n1,2,3,attention", "by their sizes alone"},
        {"cin,cout,size,kernel\n1,1,8,3", "1-D"},
        {"batch,tokens,n,k\n2,3,4,5", "m = batch × tokens"},
        {R"({"m": [1, 16], "n": [2, 3], "k": [4, 5]})", "columns of a table"},
        {R"({"count": 1, "rows": [{"m": 1, "n": 2, "k": 3}]})", "Ignored 'count'"},
        {conv + "\n" + conv + "--in_d 16 --fil_d 3", "(line 2): it has a depth"},
        {conv + "\n" + conv + "-u2 -v2", "no flag 'u2'"},
        {conv + "\n" + conv + "--stride_h 2", "no flag 'stride_h'"}};
    for (const auto& [text, note] : cases)
        EXPECT_THAT(shapesOf(Source::pasted(text)).notes, Contains(HasSubstr(note))) << text;
}

TEST(ShapeTable, ReadsLayersAmongOthers) {
    const ShapeList shapes = shapesOf(fixture("table/layers.csv"));
    EXPECT_EQ(wordsOf(shapes), canonical({"conv batch=8 cin=3 cout=64 size=224x224 kernel=7 "
                                          "stride=2 pad=3 recipe=fp16 name=stem",
                                          "conv batch=8 cin=64 cout=64 size=56x56 kernel=3 pad=1 "
                                          "groups=64 recipe=fp16 name=depthwise",
                                          "gemm m=8 n=1000 k=2048 recipe=fp16 name=head"}));
    EXPECT_THAT(shapes.notes, ElementsAre(HasSubstr("line 6: Total"), HasSubstr("line 3")));
    EXPECT_EQ(pastedWords("n,c,h,w,k,r,s,stride_h,pad_w\n2,3,9,10,4,3,5,2,1\n"),
              canonical({"conv batch=2 cin=3 cout=4 size=9x10 kernel=3x5 stride=2x1 pad=0x1"}));
}

TEST(ShapeTable, TakesListsAndTheUsersWords) {
    EXPECT_EQ(pastedWords("n,k,recipe\n8,\"1,2\",\n", "m=4 recipe=int8"),
              canonical({"gemm m=4 n=8 k=1 recipe=int8", "gemm m=4 n=8 k=2 recipe=int8"}));
    EXPECT_THAT(shapesOf(Source::pasted("m,n,k,grups\n1,2,3,4\n")).notes,
                ElementsAre(HasSubstr("Did you mean 'groups'")));
    EXPECT_EQ(shapesOf(Source::pasted("name,m,n,k\n'=1+2,1,2,3\n")).workloads.at(0).name, "=1+2");
}

TEST(ShapeTable, ReadsTheReferenceTables) {
    const Source resnet = Source::file(dataPath("reference/resnet50_layers.csv"));
    const ShapeList shapes = shapesOf(resnet);
    double flops = 0;
    for (const Workload& workload : shapes.workloads)
        flops += gemmView(workload).flops();
    EXPECT_EQ(shapes.workloads.size(), 54);
    EXPECT_EQ(flops, 8'178'368'512);
    EXPECT_THAT(shapes.notes, ElementsAre(HasSubstr("TOTAL")));
    EXPECT_EQ(wordsOf(shapesOf(resnet, "batch=32")).back(),
              "gemm m=32 n=1000 k=2048 bias=1 name=fc");

    const std::string table = readFile(dataPath("reference/conv_flops.csv"));
    const std::vector<std::string_view> lines = splitText(trimmed(table), '\n');
    const ShapeList convolutions = shapesOf(Source::pasted(table));
    ASSERT_EQ(convolutions.workloads.size(), lines.size() - 1);
    for (std::size_t index = 1; index < lines.size(); ++index)
        EXPECT_EQ(gemmView(convolutions.workloads[index - 1]).flops(),
                  parseNumber(trimmed(splitText(lines[index], ',').back())))
            << lines[index];
}

TEST(Miopen, ReadsShortAndLongFlagsAndBackwardPasses) {
    const ShapeList shapes = shapesOf(fixture("miopen/commands.txt"));
    EXPECT_EQ(wordsOf(shapes),
              // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one table, split over lines
              canonical({"conv batch=4 cin=16 cout=32 size=28x30 kernel=3x5 pad=1x2 stride=2x1 "
                         "groups=2 layout=nchw recipe=fp16",
                         "conv cin=8 cout=8 size=8x8 kernel=1 recipe=bf16 pass=dgrad",
                         "conv cin=8 cout=8 size=8x8 kernel=1 recipe=bf16 pass=wgrad",
                         "conv batch=2 cin=4 cout=2 size=4x6x8 kernel=1x3x3 stride=1x2x2 "
                         "transposed=1 layout=nchw recipe=fp32 pass=training count=25",
                         "gemm m=64 n=128 k=256 recipe=fp16"}));
    EXPECT_THAT(shapes.notes, ElementsAre(HasSubstr("(line 6): 'bnormfp16'")));
    EXPECT_THAT(pasteError("\nMIOpenDriver conv -n 1 -c 1 -k 1 -H 4 -W 4 -y 1"),
                HasSubstr("line 2: -x (--fil_w) is missing"));
}

TEST(Recognize, GoesByContent) {

    const std::vector<std::pair<std::string, std::string>> files = {
        {"table/layers.csv", "shapes"},
        {"table/timings.csv", "timings"},
        {"table/timings.json", "timings"},
        {"table/words.txt", "words"},
        {"miopen/commands.txt", "miopen"},
        {"config/gemma4.json", "config"},
        {"onnx/cnn.onnx", "onnx"},
        {"trace/old.json", "trace"},
        {"nsight/long.csv", "nsight"},
        {"nsight/raw.csv", "nsight"},
        {"results/measured.json", "results"},
        {"results/measured.csv", "results"},
        {"worker/job.txt", "worker"},
        {"device/what_if.json", "device"},
        {"../npy/f4_little_c_v1.npy", "npy"}};
    for (const auto& [name, format] : files)
        EXPECT_EQ(recognize(Source::pasted(readFile(fixture(name).path))).id, format) << name;
    const ScratchDirectory folder;
    EXPECT_THAT(inputErrorOf([&] { recognize(Source::file(folder.path())); }),
                HasSubstr("without a config.json"));
    EXPECT_THAT(inputErrorOf([&] { recognize(Source::file(folder / "absent")); }),
                HasSubstr("No such file"));
}

TEST(Limits, AreRefusedByName) {
    EXPECT_THAT(pasteError(std::string(100'000, '[')), HasSubstr("more than 64 levels of nesting"));
    EXPECT_THAT(pasteError("m,n,k\n1,2,3" + std::string(30'000, ',')),
                HasSubstr("more than 20,000 columns"));
    std::string rows = "m,n,k\n";
    for (std::size_t row = 0; row <= limit::tableRows; ++row)
        rows += "1,2,3\n";
    EXPECT_THAT(pasteError(rows), HasSubstr("more than 1,000,000 rows"));
    const ScratchDirectory folder;
    const std::filesystem::path sparse = folder.write("huge.csv", rows.substr(0, 100));
    resize_file(sparse, limit::textBytes + 1);
    EXPECT_THAT(inputErrorOf([&] { shapesOf(Source::file(sparse)); }),
                HasSubstr("more than 1,000,000,000 bytes"));
}

// A finding must no longer crash. Any other file is a seed, and must be read.
TEST(Fuzz, SeedsAreReadAndFindingsStayFixed) {
    for (const FuzzTarget& target : fuzzTargets()) {
        int seeds = 0;
        for (const auto& file : std::filesystem::directory_iterator(dataPath(target.seedFolder))) {
            SCOPED_TRACE(file.path());
            const bool accepted = target.accepts(readFile(file.path()));
            EXPECT_TRUE(accepted || file.path().filename().string().starts_with("finding-"));
            seeds += accepted ? 1 : 0;
        }
        EXPECT_GT(seeds, 0) << target.name;
    }
}

} // namespace
} // namespace rafter::test
