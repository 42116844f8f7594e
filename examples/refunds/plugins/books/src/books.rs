//! The files and the ledger together, and the balances that follow from them.

use std::collections::BTreeMap;

use terret_sdk::{Failure, data, state};

use crate::records::{self, CreditNote, Invoice, Payment, cents, euros};

#[data]
#[derive(Clone)]
pub struct Refund {
    pub id: String,
    pub invoice: String,
    pub customer: String,
    pub amount: f64,
    pub reason: String,
}

/// Kept in the plugin's state, which a call holds alone until it ends. So two runs cannot both refund one balance.
#[data]
#[derive(Default)]
pub struct Ledger {
    /// The invoice of each payment that was assigned.
    assignments: BTreeMap<String, String>,
    pub refunds: Vec<Refund>,
}

#[data]
pub struct Account {
    pub invoice: String,
    pub customer: String,
    pub billed: f64,
    pub credited: f64,
    pub paid: f64,
    pub payments: Vec<String>,
    pub refunded: f64,
    /// Negative if the customer still owes something.
    pub overpaid: f64,
}

pub struct Books {
    pub invoices: Vec<Invoice>,
    payments: Vec<Payment>,
    credit_notes: Vec<CreditNote>,
    pub ledger: Ledger,
}

impl Books {
    pub fn open() -> Result<Self, Failure> {
        Ok(Self {
            invoices: records::invoices()?,
            payments: records::payments()?,
            credit_notes: records::credit_notes()?,
            ledger: state::get("ledger")?.unwrap_or_default(),
        })
    }

    pub fn save(&self) -> Result<(), Failure> {
        state::set("ledger", &self.ledger)
    }

    pub fn invoice(&self, id: &str) -> Result<&Invoice, Failure> {
        let invoice = self.invoices.iter().find(|invoice| invoice.id == id);
        invoice.ok_or_else(|| Failure::new("not_found", format!("No invoice has the id {id}.")))
    }

    pub fn payment(&self, id: &str) -> Result<&Payment, Failure> {
        let payment = self.payments.iter().find(|payment| payment.id == id);
        payment.ok_or_else(|| Failure::new("not_found", format!("No payment has the id {id}.")))
    }

    pub fn assign(&mut self, payment: &str, invoice: &str) -> Result<(), Failure> {
        let payment = self.payment(payment)?;
        let invoice = self.invoice(invoice)?;
        if !payment.is_from(&invoice.customer) {
            let error = format!("{} paid it, but {} was sent to {}.", payment.payer, invoice.id, invoice.customer);
            return Err(Failure::new("wrong_customer", error));
        }
        // Otherwise the same money could be refunded again, from its new invoice.
        let elsewhere =
            |refund: &&Refund| refund.invoice != invoice.id && self.pays(payment, &refund.invoice, &refund.customer);
        if let Some(refund) = self.ledger.refunds.iter().find(elsewhere) {
            let error = format!("{} must stay on {}, which has had a refund.", payment.id, refund.invoice);
            return Err(Failure::new("already_refunded", error));
        }
        self.ledger.assignments.insert(payment.id.clone(), invoice.id.clone());
        Ok(())
    }

    pub fn account(&self, invoice: &Invoice) -> Account {
        let Invoice { id, customer, amount } = invoice;
        let payments: Vec<_> = self.payments.iter().filter(|payment| self.pays(payment, id, customer)).collect();
        let credit_notes = self.credit_notes.iter().filter(|note| note.invoice == *id);
        let refunds = self.ledger.refunds.iter().filter(|refund| refund.invoice == *id);
        let paid = payments.iter().map(|payment| cents(payment.amount)).sum();
        let credited = credit_notes.map(|note| cents(note.amount)).sum();
        let refunded = refunds.map(|refund| cents(refund.amount)).sum();
        Account {
            invoice: id.clone(),
            customer: customer.clone(),
            billed: *amount,
            credited: euros(credited),
            paid: euros(paid),
            payments: payments.iter().map(|payment| payment.id.clone()).collect(),
            refunded: euros(refunded),
            overpaid: euros(paid + credited - cents(*amount) - refunded),
        }
    }

    /// The payer must match too: a typo can name another customer's invoice, which would then look paid twice.
    fn pays(&self, payment: &Payment, invoice: &str, customer: &str) -> bool {
        let reference = self.ledger.assignments.get(&payment.id).unwrap_or(&payment.reference);
        reference.eq_ignore_ascii_case(invoice) && payment.is_from(customer)
    }
}
