//! Reads the expenses in `data/expenses.csv`.

use terret_sdk::{Failure, data, tool};

#[data]
struct Expense {
    date: String,
    category: String,
    description: String,
    amount: f64,
}

/// Lists expenses, each with its date, category, description and amount.
#[tool(read_only)]
fn list_expenses(
    /// Only those of this month, such as 2026-11.
    month: Option<String>,
) -> Result<Vec<Expense>, Failure> {
    in_month(&std::fs::read("data/expenses.csv")?, &month.unwrap_or_default())
}

fn in_month(csv: &[u8], month: &str) -> Result<Vec<Expense>, Failure> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(csv);
    let mut expenses: Vec<Expense> = reader.deserialize().collect::<Result<_, _>>()?;
    expenses.retain(|expense| expense.date.starts_with(month));
    if expenses.is_empty() {
        return Err(Failure::new(
            "not_found",
            format!("There are no expenses in `{month}`. Write a month like 2026-11."),
        ));
    }
    Ok(expenses)
}

#[test]
fn a_month_without_expenses_says_how_to_write_one() {
    let csv = b"date,category,description,amount\n2026-11-02,meals,Lunch,12.5\n";
    assert_eq!(in_month(csv, "2026-11").unwrap()[0].amount, 12.5);
    assert!(in_month(csv, "November").is_err_and(|failure| failure.error.contains("like 2026-11")));
}
