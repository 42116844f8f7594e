//! Signatures by Standard Webhooks, for what comes in and for what goes out.

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

pub(crate) const ID: &str = "webhook-id";
pub(crate) const TIMESTAMP: &str = "webhook-timestamp";
pub(crate) const SIGNATURE: &str = "webhook-signature";

/// Some senders show their secrets without the padding.
const SECRETS: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

pub(crate) fn hmac_of(key: &[u8]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key).expect("HMAC takes a key of any length")
}

pub struct SigningKey(Vec<u8>);

impl SigningKey {
    /// An error completes a sentence about the table that has the secret.
    pub fn parse(secret: &str) -> Result<Self, String> {
        let key = SECRETS.decode(secret.trim_start_matches("whsec_")).ok().filter(|key| !key.is_empty());
        let remedy = "make one with: echo whsec_$(openssl rand -base64 32)";
        key.map(Self).ok_or_else(|| format!("its `secret` is not base64, as Standard Webhooks needs\n  {remedy}"))
    }

    /// The value of the signature's header.
    pub(crate) fn sign(&self, id: &str, timestamp: &str, body: &[u8]) -> String {
        format!("v1,{}", STANDARD.encode(self.mac(id, timestamp, body).finalize().into_bytes()))
    }

    /// While a sender changes its secret, its header has several signatures. Each is compared in constant time.
    pub(crate) fn has_signed(&self, id: &str, timestamp: &str, body: &[u8], header: &str) -> bool {
        let expected = self.mac(id, timestamp, body);
        let mut signatures = header.split(' ').filter_map(|each| STANDARD.decode(each.strip_prefix("v1,")?).ok());
        signatures.any(|signature| expected.clone().verify_slice(&signature).is_ok())
    }

    fn mac(&self, id: &str, timestamp: &str, body: &[u8]) -> Hmac<Sha256> {
        hmac_of(&self.0).chain_update(format!("{id}.{timestamp}.")).chain_update(body)
    }
}
