#pragma once

#include "core/analysis/row.h"
#include "core/io/write/table.h"

namespace rafter {

// Each field of a row, defined once for CSV, JSON, the terminal, the window and reports.

// Values are in base units. CSV and JSON get seconds as microseconds, and a Percent times 100.
enum class Unit { Text, Number, Count, Seconds, Percent, Ratio, Decibels, Nested };

struct RowField {
    std::string_view name;  // in CSV and JSON
    std::string_view title; // the column heading; empty if only CSV and JSON have the field
    std::string_view help;
    Unit unit = Unit::Text;
    Cell (*value)(const Row& row) = nullptr; // null if CSV and JSON lack the field
    // Formats the text for users, if that is not just the value.
    std::string (*wording)(const Row& row) = nullptr;

    bool isNumber() const { return unit != Unit::Text && unit != Unit::Nested; }
    Cell data(const Row& row) const;
    std::optional<double> number(const Row& row) const; // for sorting
    std::string text(const Row& row) const;
};

// In the order of CSV's columns. Scripts rely on them: add at the end, and never rename or remove.
const std::vector<RowField>& rowFields();
const RowField& rowField(std::string_view name);

} // namespace rafter
