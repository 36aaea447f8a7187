#include "app/gui/table/edit_menu.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "app/gui/document/word_edits.h"
#include "core/io/write/row_table.h"
#include "core/workload/words.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>

namespace rafter::gui {
namespace {

// One line for each workload, as the quick-add line and `--from` read them.
QString selectionAsWords(const RowSet& set, const RowIndices& selection) {
    EntryIds ids;
    std::string imported;
    for (const std::size_t index : selection) {
        const Row& row = (*set.rows)[index];
        if (row.entryId == 0)
            imported += toWords(row.workload) + '\n';
        ids.insert(row.entryId);
    }
    std::string text;
    for (const Entry& entry : set.snapshot->data.entries) {
        if (ids.contains(entry.id))
            text += toWords(entry.workload) + '\n';
    }
    return toQt(text + imported).trimmed();
}

QString selectionAsTable(const RowSet& set, const RowIndices& selection) {
    std::vector<Row> rows;
    rows.reserve(selection.size());
    for (const std::size_t index : selection)
        rows.push_back((*set.rows)[index]);
    return tabSeparated(rowTable(rows, OutputFormat::Csv));
}

void copySelection(const Workbench& bench, QString (*asText)(const RowSet&, const RowIndices&)) {
    bench.jobs.start("Copying",
                     [bench, asText, set = bench.rows.current(),
                      selection = bench.rows.selection()](const JobControl&) -> Finish {
                         return [bench, text = asText(*set, selection), count = selection.size()] {
                             QApplication::clipboard()->setText(text);
                             bench.remark("Copied " + counted(count, "row"));
                         };
                     });
}

void rewriteSelection(const Workbench& bench, const QString& verb, Rewrite rewrite) {
    EntryIds ids = bench.rows.selectedEntries();
    const QString text = verb + ' ' + counted(ids.size(), "Workload");
    bench.document.rewriteEntries(text, std::move(ids), std::move(rewrite));
}

void deleteSelection(const Workbench& bench) {
    if (!bench.document.snapshot()->readOnly)
        bench.remark("Deleted " + counted(bench.rows.selectedEntries().size(), "workload"));
    rewriteSelection(bench, "Delete", [](const Workload&) { return std::vector<Workload>(); });
}

std::vector<Workload> inRecipe(const Workload& workload, const Recipe& recipe, bool keepOriginal) {
    if (!hasWord(workload.op(), "recipe") || workload.recipe == recipe)
        return {workload};
    std::vector<Workload> changed = withWord(workload, "recipe", recipe.name);
    if (keepOriginal)
        changed.insert(changed.begin(), workload);
    return changed;
}

QAction* addRecipeMenu(QMenu* parent, const Workbench& bench, const QString& name,
                       const QString& title, bool keepOriginal) {
    QMenu* menu = parent->addMenu(title);
    menu->menuAction()->setObjectName(name);
    menu->setToolTipsVisible(true);
    for (const Recipe& recipe : allRecipes()) {
        addCommand(menu, name + '.' + toQt(recipe.name), toQt(recipe.name), {}, [=] {
            rewriteSelection(bench, keepOriginal ? "Duplicate" : "Change the Recipe of",
                             [keepOriginal, recipe](const Workload& workload) {
                                 return inRecipe(workload, recipe, keepOriginal);
                             });
        })->setToolTip(toQt(std::string(summaryOf(recipe))));
    }
    return menu->menuAction();
}

void addUndoAndRedo(QMenu* menu, QUndoStack& stack) {
    QAction* undo = stack.createUndoAction(menu, "&Undo");
    undo->setObjectName("edit.undo");
    undo->setShortcuts(QKeySequence::Undo);
    QAction* redo = stack.createRedoAction(menu, "&Redo");
    redo->setObjectName("edit.redo");
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    menu->addActions({undo, redo});
}

} // namespace

void fillEditMenu(QMenu* menu, const Workbench& bench, const std::function<void()>& paste) {
    QList<QAction*> needRows;
    QList<QAction*> needEntries;
    addUndoAndRedo(menu, bench.document.undoStack());
    menu->addSeparator();
    needEntries << addCommand(menu, "edit.cut", "Cu&t", QKeySequence::Cut, [bench] {
        copySelection(bench, selectionAsWords);
        deleteSelection(bench);
    });
    needRows << addCommand(menu, "edit.copy", "&Copy", QKeySequence::Copy,
                           [bench] { copySelection(bench, selectionAsWords); });
    needRows << addCommand(menu, "edit.copyTable", "Copy for a Spreads&heet", {},
                           [bench] { copySelection(bench, selectionAsTable); });
    addCommand(menu, "edit.paste", "&Paste", QKeySequence::Paste, paste);
    menu->addSeparator();
    needEntries << addCommand(menu, "edit.duplicate", "&Duplicate", {"Ctrl+D"}, [bench] {
        rewriteSelection(bench, "Duplicate",
                         [](const Workload& workload) { return std::vector{workload, workload}; });
    });
    needEntries << addRecipeMenu(menu, bench, "edit.addRecipe", "Duplicate &in Recipe", true);
    needEntries << addRecipeMenu(menu, bench, "edit.setRecipe", "Chan&ge Recipe", false);
    needEntries << addCommand(menu, "edit.delete", "De&lete", QKeySequence::Delete,
                              [bench] { deleteSelection(bench); });
    menu->addSeparator();
    addCommand(menu, "edit.selectAll", "Select &All", QKeySequence::SelectAll,
               [bench] { bench.rows.select(bench.rows.current()->matching); });
    needRows << addCommand(menu, "edit.selectNone", "Select &None", {"Ctrl+Shift+A"},
                           [bench] { bench.rows.select({}); });
    QAction* furthest = addCommand(menu, "edit.selectFurthest",
                                   "Select the Furthest &Below Its Roof", {"Ctrl+B"}, [bench] {
                                       if (const auto row = bench.rows.current()->furthestBelowRoof)
                                           bench.rows.select({*row});
                                   });

    const auto update = [=] {
        const RowIndices& selection = bench.rows.selection();
        const bool hasEntry = std::ranges::any_of(
            selection, [&](std::size_t index) { return bench.rows.rows()[index].entryId != 0; });
        for (QAction* action : needRows)
            action->setEnabled(!selection.empty());
        for (QAction* action : needEntries)
            action->setEnabled(hasEntry);
        furthest->setEnabled(bench.rows.current()->furthestBelowRoof.has_value());
    };
    QObject::connect(&bench.rows, &RowStore::selectionChanged, menu, update);
    QObject::connect(&bench.rows, &RowStore::rowsChanged, menu, update);
    update();
}

} // namespace rafter::gui
