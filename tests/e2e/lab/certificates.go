package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"
)

// Roots is the file of certificates that everything in the lab trusts.
const Roots = Folder + "/roots.pem"

// makeCertificates writes a certificate authority, and one certificate with its key that all of the lab's servers share.
func (l *Lab) makeCertificates() error {
	authorityKey, err1 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	serverKey, err2 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().AddDate(0, 0, 30)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "lab"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject: pkix.Name{CommonName: "node"}, NotBefore: from, NotAfter: until,
		DNSNames:    []string{ControlHost, acmeHost, "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, address := range []string{NodeAddress, "10.96.0.1", "fd00:96::1"} {
		server.IPAddresses = append(server.IPAddresses, net.ParseIP(address))
	}
	authorityDER, err1 := x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)
	serverDER, err2 := x509.CreateCertificate(rand.Reader, server, authority, serverKey.Public(), authorityKey)
	keyDER, err3 := x509.MarshalECPrivateKey(serverKey)
	if err := errors.Join(err1, err2, err3, os.Setenv("SSL_CERT_FILE", Roots)); err != nil {
		return err
	}
	encoded := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return writeFiles(map[string]string{
		Roots:              encoded("CERTIFICATE", authorityDER),
		Path("server.pem"): encoded("CERTIFICATE", serverDER) + encoded("EC PRIVATE KEY", keyDER),
		Path("server.key"): encoded("EC PRIVATE KEY", keyDER),
	})
}
