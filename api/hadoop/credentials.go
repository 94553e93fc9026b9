package hadoop

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"math/big"
	"slices"

	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
)

// The kinds of token, by which clients pick one.
const (
	MasterToken    = "YARN_AM_RM_TOKEN"
	NodeToken      = "NMToken"
	ContainerToken = "ContainerToken"
)

// NewToken derives a token from an application's secret. One for a node has a password of its own on each.
func NewToken(secret []byte, kind, identifier, node string) *pb.Token {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(kind + "\x00" + identifier + "\x00" + node))
	return &pb.Token{Identifier: []byte(identifier), Password: mac.Sum(nil), Kind: &kind, Service: new("")}
}

const (
	credentialsMagic = "HDTS\x00"
	// A number up to longestByte is one byte. A larger one follows a byte that is sizeBase less its length.
	longestByte, sizeBase = 127, 0x90
)

func appendNumber(out []byte, n int) []byte {
	if n <= longestByte {
		return append(out, byte(n))
	}
	digits := big.NewInt(int64(n)).Bytes()
	return append(append(out, byte(sizeBase-len(digits))), digits...)
}

// AddToken returns a credentials file that has the token besides all that the given one has. That may be empty.
func AddToken(file []byte, token *pb.Token) ([]byte, error) {
	if len(file) == 0 {
		file = []byte(credentialsMagic + "\x00\x00")
	}
	rest, known := bytes.CutPrefix(file, []byte(credentialsMagic))
	if !known || len(rest) < 2 || rest[0] > longestByte {
		return nil, errors.New("the credentials are not in Hadoop's writable format, or hold more than 127 tokens")
	}
	out := appendNumber([]byte(credentialsMagic), int(rest[0])+1)
	for _, item := range [][]byte{[]byte(token.GetKind()), token.Identifier, token.Password, []byte(token.GetKind()), []byte(token.GetService())} {
		out = append(appendNumber(out, len(item)), item...)
	}
	return slices.Concat(out, rest[1:]), nil
}
