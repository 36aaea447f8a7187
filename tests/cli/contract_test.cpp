// Scripts rely on what released versions print. tests/data/contract/README.md has the rules.
#include "core/base/text.h"
#include "core/base/text_search.h"
#include "tests/cli/programs.h"

namespace rafter::test {
namespace {

using nlohmann::json;

// A device may gain a link, sources and driver names.
json withoutAdditions(const std::string& key, json now, const json& released) {
    if (now.is_array() && isListed(key, "roofs sources driver_names")) {
        std::erase_if(now.get_ref<json::array_t&>(), [&](const json& item) {
            return key == "roofs"
                       ? item["name"] == "link"
                       : std::find(released.begin(), released.end(), item) == released.end();
        });
    }
    return now;
}

// Fields may be added. Numbers may differ in their last digits, as math libraries do.
void expectKept(const json& released, const json& now, const std::string& place) {
    if (released.is_object() && now.is_object()) {
        for (const auto& [key, value] : released.items()) {
            ASSERT_TRUE(now.contains(key)) << place << " lost " << key;
            expectKept(value, withoutAdditions(key, now[key], value),
                       std::string(place).append(".").append(key));
        }
    } else if (released.is_array() && now.is_array()) {
        ASSERT_EQ(now.size(), released.size()) << place;
        for (std::size_t index = 0; index < released.size(); ++index)
            expectKept(released[index], now[index], place + "[" + std::to_string(index) + "]");
    } else if (released.is_number_float() && now.is_number()) {
        EXPECT_NEAR(now.get<double>(), released.get<double>(),
                    1e-6 * std::abs(released.get<double>()))
            << place;
    } else {
        EXPECT_EQ(now, released) << place;
    }
}

Finished runLineIn(const ScratchDirectory& folder, const std::string& line) {
    return runProgram({"/bin/sh", "-c", R"(cd "$0" && XDG_DATA_HOME="$0" exec "$1" )" + line,
                       folder.path().string(), programPath("rafter").string()});
}

json outputOf(const ScratchDirectory& folder, const std::string& line, int status) {
    const bool writesFile = line.find(" -o ") != std::string::npos;
    const Finished finished = runLineIn(folder, writesFile ? line : line + " --format json");
    EXPECT_EQ(finished.exitStatus, status) << line << '\n' << finished.err;
    const std::string text = writesFile ? readFile(folder / "out.json") : finished.out;
    if (!line.starts_with("job"))
        return json::parse(text.empty() ? "[]" : text);
    json requests;
    for (const std::string_view request : splitText(trimmed(text), '\n'))
        requests.push_back(json::parse(request));
    return requests;
}

// Totals list every recipe, and `devices` every device. One that was added since has its own
// records.
json withoutLaterRecords(json records, const std::string& line) {
    if (line == "devices") {
        std::erase_if(records.get_ref<json::array_t&>(), [](const json& record) {
            return isListed(record["id"].get<std::string>(),
                            "a10g a40 a800-sxm-80gb l40 rtx-5080 rtx-a6000 rtx-6000-ada h800 "
                            "h200-nvl gb300 gb10 mi250x mi350x");
        });
    }
    // A launch without FLOPs used to be skipped. It now follows the others.
    while (line.starts_with("import") && !records.empty() && records.back().contains("flops") &&
           records.back()["flops"].is_null())
        records.erase(records.size() - 1);
    if (line.find("--part totals") != std::string::npos) {
        std::erase_if(records.get_ref<json::array_t&>(), [](const json& record) {
            return isListed(record["recipe"].get<std::string>(),
                            "w8a16-fp8 w4a16-mxfp4 w4a16-nvfp4");
        });
    }
    return records;
}

std::vector<std::string> recordedCases() {
    std::vector<std::string> cases;
    const std::string commands = readFile(dataPath("contract/commands.txt"));
    for (const std::string_view line : splitText(commands, '\n')) {
        if (line.starts_with('['))
            cases.emplace_back(line.substr(1, line.size() - 2));
    }
    return cases;
}

class Contract : public testing::TestWithParam<std::string> {};

TEST_P(Contract, Holds) {
    const ScratchDirectory folder;
    std::filesystem::create_directory_symlink(dataPath(""), folder / "data");
    for (const json& released :
         json::parse(readFile(dataPath("contract/" + GetParam() + ".json")))) {
        const std::string line = released["line"];
        expectKept(released["output"],
                   withoutLaterRecords(outputOf(folder, line, released["status"]), line),
                   line + ": ");
        // A script may count columns, so new ones go at the end.
        if (released.contains("csv")) {
            EXPECT_THAT(runLineIn(folder, line + " --format csv").out,
                        testing::StartsWith(released["csv"].get<std::string>()))
                << line;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Released, Contract, testing::ValuesIn(recordedCases()),
                         [](const auto& each) {
                             std::string name = each.param;
                             std::ranges::replace(name, '-', '_');
                             return name;
                         });

TEST(ReleasedFlags, AreAllStillThere) {
    const json commands = json::parse(readFile(dataPath("contract/flags.json")));
    for (const auto& [command, flags] : commands.items()) {
        const std::string help = runRafter({command, "--help"}).out;
        for (const json& flag : flags)
            EXPECT_THAT(help,
                        testing::ContainsRegex("(\n  |,)" + flag.get<std::string>() + "[ ,\n]"))
                << command;
    }
}

} // namespace
} // namespace rafter::test
