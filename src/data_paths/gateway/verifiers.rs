//! The two checks of certificates that the Gateway API asks for, and that rustls does not have.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, RootCertStore, SignatureScheme};
use x509_cert::der::Decode;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

/// Both traits have these methods. They check that the other side holds its certificate's key.
macro_rules! signature_checks {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            verify_tls12_signature(message, certificate, signature, &self.algorithms)
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            verify_tls13_signature(message, certificate, signature, &self.algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.algorithms.supported_schemes()
        }
    };
}

/// Accepts a backend whose certificate has any of these names.
#[derive(Debug)]
pub struct AnyOfTheNames {
    pub authorities: RootCertStore,
    pub dns_names: Vec<String>,
    pub uris: Vec<String>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

fn alternative_names(certificate: &[u8]) -> Option<Vec<GeneralName>> {
    let certificate = x509_cert::Certificate::from_der(certificate).ok()?;
    let (_, names) = certificate.tbs_certificate().get_extension::<SubjectAltName>().ok()??;
    Some(names.0)
}

impl ServerCertVerifier for AnyOfTheNames {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        verify_server_cert_signed_by_trust_anchor(&parsed, &self.authorities, intermediates, now, self.algorithms.all)?;
        let mut names = self.dns_names.iter().filter_map(|name| ServerName::try_from(name.as_str()).ok());
        // A wildcard is no name that rustls could check, so it must be in the certificate as it is.
        let is_listed = |name: &GeneralName| match name {
            GeneralName::DnsName(name) => self.dns_names.iter().any(|wanted| wanted == name.as_str()),
            GeneralName::UniformResourceIdentifier(uri) => self.uris.iter().any(|wanted| wanted == uri.as_str()),
            _ => false,
        };
        if names.any(|name| verify_server_name(&parsed, &name).is_ok())
            || alternative_names(certificate).is_some_and(|names| names.iter().any(is_listed))
        {
            return Ok(ServerCertVerified::assertion());
        }
        Err(CertificateError::NotValidForName.into())
    }

    signature_checks!();
}

/// For `AllowInsecureFallback`: asks a client for a certificate, and lets it in whatever it answers.
#[derive(Debug)]
pub struct AnyClient {
    pub subjects: Vec<DistinguishedName>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for AnyClient {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &self.subjects
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        Ok(ClientCertVerified::assertion())
    }

    signature_checks!();
}
