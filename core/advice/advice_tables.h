#pragma once

#include "core/advice/advice.h"
#include "core/io/write/table.h"

// Advice as titled tables of ready-made text, alike in the terminal, the window and reports.
namespace rafter {

struct AdviceSection {
    std::string title;
    std::vector<Column> columns; // none if the section has only lines
    std::vector<std::vector<std::string>> records;
    std::vector<std::string> lines; // sentences, after the table
    std::string answer;             // one plain sentence, before all else
    bool isDetail = false;          // a terminal shows it only on request

    std::vector<std::string> sentences() const; // the answer, and then the lines
};

// The summary first. Then for each device its layers, totals, layers to leave alone and free wins,
// and the notes. Empty sections are left out.
std::vector<AdviceSection> adviceSections(const Advice& advice);

// The imported rows by time lost. It has no records if there are none.
AdviceSection timeLostSection(const std::vector<Row>& rows);

Table tableOf(const AdviceSection& section);

} // namespace rafter
