package auth

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/heddle-rm/heddle/api"
)

func FuzzAuthorization(f *testing.F) {
	const id = "abcdefghij"
	authority := &Authority{fingerprint: fingerprint(nil), tokenKey: []byte("key")}
	keyring, secret := NewKeyring(authority), authority.Secret(id)
	keyring.Add(api.Token{ID: id, User: "ana"})
	f.Add("Bearer " + secret)
	f.Add("Basic " + base64.StdEncoding.EncodeToString([]byte("any:"+secret)))
	f.Fuzz(func(t *testing.T, header string) {
		_, encoded, _ := strings.Cut(header, " ")
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		if caller, err := keyring.Identify(header); (err == nil || caller.User != "") && !strings.Contains(header+string(decoded), secret) {
			t.Fatalf("%q passes as %+v", header, caller)
		}
	})
}
