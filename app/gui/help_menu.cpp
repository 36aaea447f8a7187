#include "app/gui/help_menu.h"

#include "app/gui/common/text.h"
#include "app/gui/common/widgets.h"
#include "core/base/resources.h"
#include "core/workload/operation.h"
#include "core/workload/words.h"

#include <QDialog>
#include <QMenu>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace rafter::gui {
namespace {

QString helpLine(const QString& term, const QString& meaning) {
    return "<tr><td style='white-space:pre'><b>" + term.toHtmlEscaped() + "   </b></td><td>" +
           meaning.toHtmlEscaped() + "</td></tr>";
}

QString helpTable(const QString& title, const QString& lines) {
    return "<h3>" + title + "</h3><table cellspacing=2>" + lines + "</table>";
}

QString wordsHelp() {
    QString words;
    for (const WordInfo& word : vocabulary()) {
        QStringList operations;
        for (const Operation op : allOperations())
            if (hasWord(op, word.key))
                operations << toQt(nameOf(op));
        const QString choices = word.key == "recipe" ? "" : toQtList(word.choices).join(", ");
        words +=
            helpLine(toQt(word.key), toQt(word.help) + (choices.isEmpty() ? "" : ": " + choices) +
                                         " (" + operations.join(", ") + ")");
    }
    QString recipes;
    for (const Recipe& recipe : allRecipes())
        recipes += helpLine(toQt(recipe.name), toQt(std::string(summaryOf(recipe))));
    return helpTable(
               "Three numbers",
               helpLine("Bound", "The least time that the device's roofs allow.") +
                   helpLine("Estimate", "The time to expect from a real library. Drawn hollow.") +
                   helpLine("Measured",
                            "A time that was observed, its result checked. Drawn solid.")) +
           helpTable("Values", helpLine("m=1,16,256", "a list") +
                                   helpLine("m=1..8192", "doublings") +
                                   helpLine("m=64..512+64", "steps")) +
           helpTable("Recipes", recipes) + helpTable("Words", words);
}

QString keysHelp(const QWidget* window) {
    QString commands;
    for (const QAction* action : window->findChildren<QAction*>()) {
        if (!action->shortcut().isEmpty() && !action->objectName().isEmpty())
            commands += helpLine(action->shortcut().toString(QKeySequence::NativeText),
                                 action->text().remove('&'));
    }
    return helpTable("In a plot",
                     helpLine("Wheel, + and -", "zoom") + helpLine("Drag, arrows", "pan") +
                         helpLine("Shift-drag", "zoom to a box") +
                         helpLine("Home, Backspace", "fit, and step back") +
                         helpLine("Click, Ctrl-click", "select, and add to the selection") +
                         helpLine("Right click, Menu", "what can be done with a point") +
                         helpLine("Click a key", "hide or show it; double-click to show it alone") +
                         helpLine("Drag a label", "move it, and pin it there") +
                         helpLine("Page Up, Page Down", "walk through the points") +
                         helpLine("Shift and arrows, Enter", "move a cursor, and click there")) +
           helpTable("Everywhere", commands);
}

QString aboutText() {
    return "<h2>Rafter " + toQt(rafterVersion()) +
           "</h2><p>How fast could it be, how fast is it, and will quantizing it pay off?</p>"
           "<p>The source is under the MIT licence. This program links QCustomPlot, and so is "
           "distributed under the GNU GPL, version 3. It runs on Qt " +
           qVersion() + ".</p>";
}

void showHelp(QWidget* window, const QString& title, const QString& html, int lines) {
    auto* dialog = new QDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    auto* text = new QTextBrowser;
    identify(text, "help", title);
    text->setFrameShape(QFrame::NoFrame);
    text->document()->setDocumentMargin(14);
    text->setHtml(html);
    auto* column = new QVBoxLayout(dialog);
    column->setContentsMargins({});
    column->addWidget(text);
    dialog->resize(window->fontMetrics().horizontalAdvance('x') * 86,
                   window->fontMetrics().height() * lines);
    dialog->show();
}

} // namespace

void fillHelpMenu(QMenu* menu, QWidget* window) {
    addCommand(menu, "help.words", "&Words and Recipes", QKeySequence::HelpContents,
               [window] { showHelp(window, "Words and Recipes", wordsHelp(), 38); });
    addCommand(menu, "help.keys", "&Keyboard and Mouse", {},
               [window] { showHelp(window, "Keyboard and Mouse", keysHelp(window), 38); });
    addCommand(menu, "help.about", "&About Rafter", {},
               [window] { showHelp(window, "About Rafter", aboutText(), 12); });
}

} // namespace rafter::gui
