//! The tools that change the books. They work out each balance for themselves, so a mistake of the model's cannot
//! refund more than a customer has overpaid.

mod books;
mod records;

use terret_sdk::{Failure, data, tool};

use crate::books::{Account, Books, Refund};
use crate::records::{cents, euros};

#[data]
struct Suggestion {
    invoice: String,
    amount: f64,
    /// Whether the payment is for exactly this amount.
    same_amount: bool,
    /// How many slips of the hand would turn the invoice's number into the reference.
    typos: usize,
    /// What is still to be paid on it.
    open: f64,
}

/// The payer's three likeliest invoices, best first, for a payment whose reference is wrong or missing.
#[tool(read_only)]
fn suggest_invoices(payment: String) -> Result<Vec<Suggestion>, Failure> {
    let books = Books::open()?;
    let payment = books.payment(&payment)?;
    let mut suggestions: Vec<_> = (books.invoices.iter())
        .filter(|invoice| payment.is_from(&invoice.customer))
        .map(|invoice| Suggestion {
            invoice: invoice.id.clone(),
            amount: invoice.amount,
            same_amount: cents(invoice.amount) == cents(payment.amount),
            typos: strsim::damerau_levenshtein(&invoice.id.to_uppercase(), &payment.reference.to_uppercase()),
            open: (-books.account(invoice).overpaid).max(0.0),
        })
        .collect();
    if suggestions.is_empty() {
        return Err(Failure::new("not_found", format!("{} has no invoices. Leave it for a person.", payment.payer)));
    }
    suggestions.sort_by_key(|each| (!each.same_amount, each.typos, each.open == 0.0));
    suggestions.truncate(3);
    Ok(suggestions)
}

/// Books a payment to one of its payer's invoices, whatever its reference says. Gives that invoice's account.
#[tool(idempotent)]
fn assign_payment(payment: String, invoice: String) -> Result<Account, Failure> {
    let mut books = Books::open()?;
    books.assign(&payment, &invoice)?;
    books.save()?;
    Ok(books.account(books.invoice(&invoice)?))
}

/// An invoice's account: what was billed, credited, paid and refunded, and what is still overpaid.
#[tool(read_only)]
fn invoice_account(invoice: String) -> Result<Account, Failure> {
    let books = Books::open()?;
    Ok(books.account(books.invoice(&invoice)?))
}

/// Refunds what a customer has overpaid on an invoice.
#[tool]
fn issue_refund(
    invoice: String,
    /// As on the invoice, so that whoever approves it sees who is paid.
    customer: String,
    /// In euros.
    amount: f64,
    /// A few words, such as "paid twice".
    reason: String,
) -> Result<Refund, Failure> {
    let mut books = Books::open()?;
    let account = books.account(books.invoice(&invoice)?);
    if account.customer != customer {
        return Err(Failure::new("bad_input", format!("{invoice} was sent to {}.", account.customer)));
    }
    if cents(amount) <= 0 || euros(cents(amount)) != amount {
        return Err(Failure::new("bad_input", "The amount must be more than zero, in whole cents."));
    }
    if cents(amount) > cents(account.overpaid) {
        let left = account.overpaid.max(0.0);
        let refunded = account.refunded;
        let error = format!("{left:.2} can be refunded on {invoice}, and {refunded:.2} already has been.");
        return Err(Failure::new("not_owed", error));
    }
    let id = format!("REF-{}", books.ledger.refunds.len() + 1);
    let refund = Refund { id, invoice, customer, amount, reason };
    books.ledger.refunds.push(refund.clone());
    books.save()?;
    Ok(refund)
}

#[data]
struct Refunds {
    refunds: Vec<Refund>,
    total: f64,
}

/// Every refund that has been issued, in this run or an earlier one.
#[tool(read_only)]
fn list_refunds() -> Result<Refunds, Failure> {
    let refunds = Books::open()?.ledger.refunds;
    Ok(Refunds { total: euros(refunds.iter().map(|refund| cents(refund.amount)).sum()), refunds })
}
