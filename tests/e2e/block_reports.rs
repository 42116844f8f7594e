//! What the model is shown of a block, so that its next one is better.

use serde_json::json;
use terret_test_support::{App, Mock, block, say};

use crate::{FAST, WRITABLE, app};

const LIBRARY: &str = r#"
from terret import Failure, tool

BOOKS = [{"id": n, "author_id": f"a{n % 3}", "state": ["lent", "shelved"][n % 2], "pages": 10 * n} for n in range(50)]

@tool(read_only=True)
def list_books(page: int = 1):
    "Lists books."
    return {"books": BOOKS[20 * (page - 1) : 20 * page], "has_more": page < 3}

@tool(read_only=True)
def list_loans(cursor: str | None = None):
    "Lists loans."
    return {"loans": [cursor or "first"], "meta": {"next_cursor": None if cursor else "second"}}

@tool(read_only=True)
def search_authors(name: str):
    "Finds authors."
    return {"authors": [{"id": "a1", "name": "Austen"}] if name in "Austen" else []}

@tool(read_only=True)
def search_essays(title: str = "", author_id: str = ""):
    "Finds essays."
    return []

@tool(read_only=True)
def get_author(author_id: str):
    "Gives an author."
    if author_id != "a1":
        raise Failure("not_found", "No such author.")
    return {"name": "Austen"}

@tool(read_only=True)
def list_classics():
    "Lists classics."
    return [{"title": "Emma"}, {"title": "Persuasion"}]

@tool
def ban_author(author_id: str):
    "Bans an author."
    return "banned"
"#;

fn library(model: &Mock) -> App {
    let app = app(&["kit"], &format!("{FAST}{WRITABLE}")).model(model).env("LLM_TOOL_CALLING", "code");
    app.write("plugins/library.py", LIBRARY);
    app
}

/// The message that follows the block.
fn report(request: &str, code: &str) -> String {
    let model = Mock::script([block(code)]);
    library(&model).ask(request).exits(0);
    model.requests()[1].last_message()
}

#[track_caller]
fn assert_reports(code: &str, expected: &[&str]) {
    let report = report("go", code);
    for words in expected {
        assert!(report.contains(words), "{words:?} is not in {report}");
    }
}

#[test]
fn all_pages_follows_numbers_and_cursors() {
    let code = "final_answer([len(all_pages(list_books())), all_pages(list_loans), all_pages(list_books(3))[0]['id']])";
    let answer = library(&Mock::script([block(code)])).ask("go").exits(0).last()["answer"].take();
    assert_eq!(answer, json!([50, ["first", "second"], 40]));
}

#[test]
fn a_forgotten_wrapper_is_looked_through_unless_the_block_expects_an_error() {
    let code = r"
found = search_authors('Austen')
try:
    caught = found[0]
except KeyError:
    caught = 'caught'
longest = max(list_books(3), key=lambda book: book['pages'])
final_answer([found[0]['id'], found['name'], [a['id'] for a in found], longest['authorId'], list(found), caught])";
    let answer = library(&Mock::script([block(code)])).ask("go").exits(0).last()["answer"].take();
    assert_eq!(answer, json!(["a1", "Austen", ["a1"], "a1", ["authors"], "caught"]));
}

#[test]
fn a_page_that_is_taken_for_the_list_is_read_to_its_end_unless_it_was_chosen() {
    let code = "
books = list_books()
count = lambda rows: len([row['id'] for row in rows])
print(count(books), count(books), count(list_books(page=1)))";
    assert_reports(code, &["50 50 20"]);
}

#[test]
fn the_first_result_of_a_function_is_shown_and_a_column_of_numbers_is_added() {
    assert_reports("print(search_authors('Austen')['authors'][0]['id'])", &["'name': 'Austen'"]);
    assert_reports("for price in (0.1, 0.2, 4):\n    print(price)", &["Sum: 4.3."]);
    assert_reports("print('a 2\\nb 10\\nc -1')", &["Largest: b 10. Smallest: c -1."]);
}

#[test]
fn a_long_value_is_shown_as_a_sample_and_a_long_text_is_cut() {
    assert_reports(
        "print(all_pages(list_books()))",
        &["'pages': 0}", " more]", "'state' is one of 'lent', 'shelved'."],
    );
    assert_reports("print('x' * 100_000)", &["compute on the variable"]);
}

#[test]
fn an_error_says_what_to_correct() {
    assert_reports("get_author('Austen')", &["get_author(author_id='Austen') raised", "search_authors"]);
    assert_reports("list_writers()", &["NameError", "search_authors, search_essays, get_author"]);
    assert_reports("row = {'a': 1}\nrow['b']", &["This line failed: row['b']", "`row` is a dict: {'a': 1}"]);
    assert_reports("pay('a', 11)\npay('a', 22)\n1 / 0", &["ZeroDivisionError", "11", "22"]);
    assert_reports("while True:\n    search_authors('nobody')", &["the loop never ends"]);
}

#[test]
fn a_guess_that_ran_without_an_error_is_pointed_out() {
    assert_reports(
        "print(len(list_books()['books']))",
        &["only one part of the list", "print all_pages(list_books())"],
    );
    assert_reports("print(list_books(3).get('items', []))", &["Nothing has the key 'items'."]);
    let lent = "print(sum(b['state'] == 'Lent' for b in all_pages(list_books())))";
    assert_reports(lent, &["No 'state' is 'Lent'. The data has 'lent'."]);
    let unfiltered =
        report("Count the pages of lent books.", "print(sum(b['pages'] for b in all_pages(list_books())))");
    assert!(unfiltered.contains("whatever its 'state'"), "{unfiltered}");
}

#[test]
fn a_count_of_a_wrapper_is_pointed_out() {
    assert_reports("found = search_authors('Austen')\nprint(len(found))", &["len() counted its keys"]);
}

#[test]
fn a_block_that_looked_in_the_wrong_place_is_told_where_to_look() {
    assert_reports("get_author('Austen')", &["'Austen' is a name", "First print search_authors('Austen')."]);
    assert_reports("print(search_authors('a1'))", &["'a1' is an id", "First print get_author('a1')."]);
    assert_reports("print(search_authors('all'))", &["print(search_authors(''))"]);
    assert_reports(
        "print(get_author('a1')['loan_id'])",
        &["Nothing has the key 'loan_id'", "print all_pages(list_loans())."],
    );
    assert_reports("print(search_authors('Austen')[0]['born'])", &["first print get_author('a1')."]);
    assert_reports("print(list_books()[0]['author'])", &["The data has 'author_id'."]);
    assert_reports("search_essays('Austen')", &["Filtering by title found nothing.", "print(search_essays())"]);
    assert_reports("search_authors('Austen')\nsearch_essays('Austen')", &["print search_essays(author_id='a1')."]);
    assert_reports("print(list_books()[0]['page_count'])", &["The data has 'pages'."]);
    assert_reports("search_authors('Austen')\nget_author('Austen')", &["In the data, its 'id' is 'a1'."]);
}

#[test]
fn a_name_that_is_compared_with_ids_is_pointed_out() {
    let count = |author: &str| format!("print(sum(b['author_id'] == '{author}' for b in all_pages(list_books())))");
    assert_reports(&count("Austen"), &["'author_id' holds ids. First print search_authors('Austen')."]);
    assert!(!report("go", &count("a1")).contains("holds ids"));
}

#[test]
fn a_block_is_given_one_next_step_and_not_two() {
    let report = report("go", "print(search_essays(author_id='Austen'))");
    assert!(report.contains("First print search_authors('Austen').") && !report.contains("all the rows"), "{report}");
}

#[test]
fn a_refused_call_is_not_shown_as_one_to_correct() {
    let model = Mock::script([block("ban_author('Austen')")]);
    let app = library(&model);
    app.policy("tool_approvals/ban", "required_tools: ban_author", "Really?");
    app.ask("Why is Austen banned?").exits(3);
    app.terret(&["resume", "--deny", "--reason", "Never try again."]).exits(0);
    let shown = model.requests().swap_remove(1);
    assert!(shown.mentions("ban_author was refused") && shown.mentions("Never try again."));
    assert!(shown.mentions("To find something out instead, print get_author(author_id='Austen')."));
    assert!(!shown.mentions("ban_author(author_id='Austen')"));
}

#[test]
fn a_block_that_prints_the_same_again_leaves_the_history() {
    let again = || block("print(len(search_authors('Austen')['authors']))");
    let model = Mock::script([again(), again()]);
    library(&model).ask("go").exits(0);
    assert!(model.requests()[2].mentions("shows nothing new"));
}

#[test]
fn rows_that_are_fetched_twice_are_not_taken_for_categories() {
    let model =
        Mock::script([block("books = list_classics()"), block("print([b for b in list_classics()], len(books))")]);
    let app = library(&model);
    app.ask("Do we have Emma?").exits(0);
    assert!(!model.requests()[2].mentions("whatever its 'title'"));
}

#[test]
fn a_row_stands_for_its_id_in_a_read_and_never_in_a_change() {
    let model = Mock::script([block("final_answer(get_author(search_authors('Austen')['authors'][0]))")]);
    assert_eq!(library(&model).ask("go").exits(0).last()["answer"], json!({"name": "Austen"}));
    assert_reports("print(ban_author({'id': 'a1'}))", &["bad_input"]);
}

#[test]
fn a_failed_block_leaves_the_history_and_what_it_found_stays() {
    let guess = "found = search_authors('Austen')\nprint(found[0]['guessed'])";
    let model = Mock::script([block(guess), block("final_answer(found['authors'][0]['id'])")]);
    assert_eq!(library(&model).ask("go").exits(0).last()["answer"], "a1");
    assert!(model.last().mentions("{'authors': [{'id': 'a1'") && !model.last().mentions("print(found[0]"));
}

#[test]
fn what_a_failed_block_found_can_be_the_answer_but_is_no_reason_to_give_up() {
    let guess = || block("print(get_author('a1')['guessed'])");
    let model = Mock::script([guess(), say("Austen.")]);
    assert_eq!(library(&model).ask("Who is a1?").exits(0).last()["answer"], "Austen.");
    let model = Mock::script([guess(), say("I cannot tell."), say("Austen.")]);
    assert_eq!(library(&model).ask("Who is a1?").exits(0).last()["answer"], "Austen.");
}

#[test]
fn an_answer_that_no_output_bears_out_is_sent_back_once() {
    let model = Mock::script([say("There are 49."), block("len(all_pages(list_books()))"), say("There are 50.")]);
    assert_eq!(library(&model).ask("How many?").exits(0).last()["answer"], "There are 50.");
    let model = Mock::script([block("1 / 0"), say("None."), say("I cannot.")]);
    assert_eq!(library(&model).ask("How many?").exits(0).last()["answer"], "I cannot.");
}
