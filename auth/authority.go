package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"time"

	"github.com/heddle-rm/heddle/api"
)

// The names that Heddle's own programs look for in certificates, whatever address they dial.
const (
	managerName = "resourcemanager.heddle"
	anyNodeName = "node.heddle"
)

func nodeName(id string) string { return fingerprint([]byte(id)) + "." + anyNodeName }

const (
	authorityLifetime = 30 * 365 * 24 * time.Hour
	// clockSlack allows for hosts whose clocks are behind.
	clockSlack = 24 * time.Hour
)

// Secrets is what makes a cluster of several hosts, as it is stored.
type Secrets struct {
	Certificate []byte `json:"certificate"`
	Key         []byte `json:"key"`
	TokenKey    []byte `json:"token_key"`
}

// NewKey returns a private key, and the same in PKCS #8.
func NewKey() (crypto.Signer, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	return key, encoded, err
}

func parseKey(encoded []byte) (crypto.Signer, error) {
	parsed, err := x509.ParsePKCS8PrivateKey(encoded)
	if key, signs := parsed.(crypto.Signer); signs {
		return key, nil
	}
	return nil, errors.Join(errors.New("the private key cannot be read"), err)
}

// NewSecrets makes those of a new cluster.
func NewSecrets() (*Secrets, error) {
	key, encoded, err := NewKey()
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Heddle cluster " + NewTokenID()}, NotBefore: time.Now().Add(-clockSlack), NotAfter: time.Now().Add(authorityLifetime),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &Secrets{Certificate: certificate, Key: encoded, TokenKey: []byte(rand.Text() + rand.Text())}, err
}

// Authority signs a cluster's certificates and tokens.
type Authority struct {
	certificate *x509.Certificate
	fingerprint string
	key         crypto.Signer
	tokenKey    []byte
}

// NewAuthority reads stored secrets.
func NewAuthority(secrets *Secrets) (*Authority, error) {
	certificate, certificateErr := x509.ParseCertificate(secrets.Certificate)
	key, keyErr := parseKey(secrets.Key)
	return &Authority{certificate, fingerprint(secrets.Certificate), key, secrets.TokenKey}, errors.Join(certificateErr, keyErr)
}

// PEM is the authority's certificate, for programs such as curl.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})
}

// sign returns a chain that ends with the authority's own certificate.
func (a *Authority) sign(key crypto.PublicKey, names []string, until time.Time, uses ...x509.ExtKeyUsage) ([][]byte, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: names[0]}, NotBefore: time.Now().Add(-clockSlack), NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: uses}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	leaf, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key, a.key)
	return [][]byte{leaf, a.certificate.Raw}, err
}

// SignNode certifies a node's listener. It names no host, so no node can pose as the ResourceManager.
func (a *Authority) SignNode(id string, publicKey []byte) ([][]byte, error) {
	key, err := x509.ParsePKIXPublicKey(publicKey)
	if err != nil {
		return nil, api.Invalid("public_key", "%v", err)
	}
	return a.sign(key, []string{nodeName(id), anyNodeName}, a.certificate.NotAfter, x509.ExtKeyUsageServerAuth)
}

func poolOf(root *x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(root)
	return pool
}
