package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"regexp"
	"strings"
)

// token is the text that a caller holds. It carries the fingerprint of its
// cluster's authority, so whoever has one needs no certificate file.
type token struct{ id, secret, authority string }

var tokenPattern = regexp.MustCompile(`^heddle_([a-z2-7]{10})_([a-z2-7]{32})_([a-z2-7]{32})$`)

func parseToken(text string) (*token, error) {
	parts := tokenPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return nil, errors.New("the token is not whole: one starts with heddle_ and has 83 characters")
	}
	return &token{parts[1], parts[2], parts[3]}, nil
}

func (t *token) String() string { return "heddle_" + t.id + "_" + t.secret + "_" + t.authority }

// NewTokenID returns an id that no other token has.
func NewTokenID() string { return strings.ToLower(rand.Text()[:10]) }

// spell writes 160 bits of a hash in letters that survive a shell, a URL and a host name.
func spell(hash []byte) string { return strings.ToLower(base32.StdEncoding.EncodeToString(hash[:20])) }

func fingerprint(data []byte) string {
	hash := sha256.Sum256(data)
	return spell(hash[:])
}

var tokenInText = regexp.MustCompile(`heddle_([a-z2-7]{10})_\w*`)

// WithoutSecrets replaces each token in a text, whole or cut short, with its id.
func WithoutSecrets(text string) string { return tokenInText.ReplaceAllString(text, "$1") }
