#include "core/workload/words.h"
#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/io/write/table.h"

#include <iostream>

namespace rafter {
namespace {

void printWordsOf(Operation op) {
    std::vector<std::vector<Cell>> records;
    for (const WordInfo& word : wordsOf(op)) {
        const bool listed =
            word.key != "recipe" && word.choices.size() > 1 && word.choices[0] != "0";

        records.push_back({word.key, word.required ? "required" : word.defaultValue,
                           word.help + (listed ? ": " + joinText(word.choices, ", ") : "")});
    }
    printTable(tableOf({{nameOf(op)}, {"default"}, {"meaning"}}, std::move(records)));
    std::cout << '\n';
}

int runWords(const Arguments& arguments) {
    const std::optional<Operation> only = wordsFromArguments(arguments.positional).op;
    for (const std::string& name : namesOf(Operation{})) {
        if (!only || nameOf(*only) == name)
            printWordsOf(fromName<Operation>(name).value());
    }
    std::vector<std::vector<Cell>> recipes;
    for (const Recipe& recipe : allRecipes())
        recipes.push_back({recipe.name, std::string(summaryOf(recipe))});
    printTable(tableOf({{"recipe"}, {"meaning"}}, std::move(recipes)));
    printText("\na,b is a list, 1..8192 doubles from 1 to 8192, and 64..512+64 counts in steps of "
              "64. Several lists give every combination.");
    return exitDone;
}

} // namespace

Command wordsCommand() {
    return {"words",     "Explain the workload words and the recipes",
            "OPERATION", "gemm, conv, observer, quantize or kernel; all by default",
            {},          {"rafter words conv"},
            runWords};
}

} // namespace rafter
