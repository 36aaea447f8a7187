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
};

// For each device its layers, totals, layers to leave alone and free wins; then the devices side by
// side, and the notes. Empty sections are left out.
std::vector<AdviceSection> adviceSections(const Advice& advice);

// The imported rows by time lost. It has no records if there are none.
AdviceSection timeLostSection(const std::vector<Row>& rows);

Table tableOf(const AdviceSection& section);

} // namespace rafter
