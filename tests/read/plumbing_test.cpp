// Encodings and JSON's dialects. The bytes are from the encodings' published tables.
#include "core/base/json.h"
#include "tests/read/reading.h"

namespace rafter::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

Source encodedAs(const std::string& bytes, const std::string& encoding) {
    Source source = Source::pasted(bytes, "f.csv");
    source.encoding = encoding;
    return source;
}

TEST(Encoding, ALegacyTableGivesItsNumbersWithoutBeingNamed) {
    for (const char* table : {"m;n;k;Time [\xB5s]\n16;14\xA0"
                              "336;4\x92"
                              "096;12,5\n",
                              "m,n,k,time\n16,14336,4096,12.5 \xB5s\n1,1,1,\x96\n",
                              "M\xD7N\xD7K,time (\xB5s)\n16\xD7"
                              "14336\xD7"
                              "4096,12.5\n",
                              "m;n;k;time\n16;14336;4096;0,0000125\xA0s\n",
                              "m;n;k;time\xA0ms\n16;14336;4096;0,0125\xA0\n"}) {
        const rafter::Run run = imported(Source::pasted(table)).runs.at(0);
        ASSERT_EQ(run.results.size(), 1) << table;
        EXPECT_EQ(labelOf(run.results[0]->workload), "16×14336×4096") << table;
        EXPECT_DOUBLE_EQ(microsecondsOf(run, 0), 12.5) << table;
    }
    for (const char* list : {"cin,cout,size,kernel\n3,8,224\xD7"
                             "112,3\n",
                             "conv cin=3 cout=8 size=224\xD7"
                             "112 kernel=3"})
        EXPECT_THAT(pastedWords(list), ElementsAre("conv cin=3 cout=8 size=224x112 kernel=3"));
}

TEST(Encoding, AStrayByteNeverJoinsTwoNumbersOrMakesAUnit) {
    for (const std::string sign : {"\xB1", "\x96", "\xD7", "\xE9"})
        EXPECT_THAT(inputErrorOf([&] {
                        imported(Source::pasted("m,n,k,time_us\n1,1,1,950" + sign + "120\n"));
                    }),
                    HasSubstr("line 2"));
    const std::string shiftJis = "m,n,k,time\n1,1,1,12.5 \x83\xCAs\n";
    EXPECT_THAT(inputErrorOf([&] { imported(encodedAs(shiftJis, "")); }), HasSubstr("--encoding"));
    EXPECT_DOUBLE_EQ(microsecondsOf(imported(encodedAs(shiftJis, "shift_jis")).runs.at(0), 0),
                     12.5);
}

TEST(Encoding, ANameIsDecodedAsAskedOrGetsANote) {
    const std::vector<std::array<std::string, 3>> names = {
        {"\xF1\xEB\xEE\xE9", "windows-1251", "слой"},
        {"\x91\x77", "shift_jis", "層"},
        {"Gr\xF6\xDF"
         "e",
         "windows-1252", "Größe"}};
    for (const auto& [bytes, encoding, name] : names) {
        const std::string table = "name,m,n,k,time_us\n" + bytes + ",1,2,3,4\n";
        const ShapeList named = shapesOf(encodedAs(table, encoding));
        EXPECT_EQ(named.workloads.at(0).name, name);
        EXPECT_THAT(named.notes, testing::Not(Contains(HasSubstr("--encoding"))));
        EXPECT_THAT(shapesOf(encodedAs(table, "")).notes, Contains(HasSubstr("--encoding")));
        EXPECT_THAT(imported(encodedAs(table, "")).notes, Contains(HasSubstr("--encoding")));
    }
    EXPECT_THAT(inputErrorOf([] { shapesOf(encodedAs("m,n,k\n1,2,3", "klingon")); }),
                HasSubstr("Unknown encoding 'klingon'"));
    EXPECT_THAT(pasteError("m,n,k\n1,2,3\xB2\n"), HasSubstr("--encoding"));
}

TEST(Encoding, ACharacterMayLieAcrossTwoPieces) {
    std::string name;
    for (int count = 0; count < 50'000; ++count)
        name += "層";
    EXPECT_TRUE(shapesOf(Source::pasted("gemm m=1 n=1 k=1 name=" + name)).workloads.at(0).name ==
                name);
}

TEST(Encoding, AWideTraceIsStreamedLikeAnyOther) {
    std::string wide = "\xFE\xFF";
    for (const char letter : readFile(fixture("trace/current.json").path))
        wide += {'\0', letter};
    EXPECT_EQ(wordsOf(shapesOf(Source::pasted(wide))),
              wordsOf(shapesOf(fixture("trace/current.json"))));
}

TEST(Json, TakesWhatPythonAndProfilersWrite) {
    const nlohmann::json read = parseJson(R"({"a": NaN, "b": -Infinity, "c": -inf, "d": nan, // why
        "text": "\": inf", "whole": 9007199254740993, "exact": [0.1, 2.2250738585072011e-308,],})");
    for (const char* key : {"a", "b", "c", "d"})
        EXPECT_TRUE(read.at(key).is_null()) << key;
    EXPECT_EQ(parseJson("[nan, 1,\n\t-inf, {\"a\":\tnan}]").dump(), R"([null,1,null,{"a":null}])");
    EXPECT_EQ(parseJson("\"thread\x01\t7\""), "thread  7");
    EXPECT_EQ(read["text"], "\": inf");
    EXPECT_EQ(read["whole"], 9007199254740993);
    EXPECT_EQ(read["exact"], nlohmann::json({0.1, 2.2250738585072011e-308}));
}

TEST(Json, IsNeverRepaired) {
    EXPECT_THAT(pasteError("[{\"m\": 1, \"n\": 1, \"k\": 1,\n"
                           R"("name": "C:\new\data"}])"),
                testing::AllOf(HasSubstr("line 2"), HasSubstr("escape")));
    EXPECT_THAT(inputErrorOf([] { parseJson("[1,,2]"); }), HasSubstr("line 1"));
    EXPECT_THAT(inputErrorOf([] { parseJson("[\"a\nb\"]"); }), HasSubstr("closing quote"));
    EXPECT_THAT(inputErrorOf([] { parseJson("{} {}"); }), HasSubstr("not valid JSON"));
}

} // namespace
} // namespace rafter::test
