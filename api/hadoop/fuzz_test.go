package hadoop

import (
	"bufio"
	"context"
	"io"
	"net"
	"strings"
	"testing"

	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
)

// Nobody can guess a password, so no stream of bytes may get as far as being admitted.
func FuzzGreeting(f *testing.F) {
	const saslFrame = "\x00\x00\x00\x06\x02\x18\x41\x02\x10\x01"
	f.Add("hrpc\x09\x00\xdf" + saslFrame + saslFrame)
	f.Add("hrpc\x09\x00\x00\x00\x00\x00\x04\x02\x18\x05\x00")
	f.Fuzz(func(t *testing.T, sent string) {
		near, far := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, far) }()
		server := &Server{
			Password: func(context.Context, string) ([]byte, error) { return []byte("password"), nil },
			Admit: func(ctx context.Context, peer Peer) (context.Context, error) {
				t.Errorf("%+v was admitted", peer)
				return ctx, nil
			},
		}
		_ = (&connection{Server: server, conn: near, reader: bufio.NewReader(strings.NewReader(sent))}).serve(t.Context())
	})
}

func TestATokenIsAddedBesideWhatTheCredentialsHold(t *testing.T) {
	const oneToken, oneSecret = "\x01a\x01i\x01p\x01k\x01s", "\x01\x01n\x01v"
	long := strings.Repeat("x", 300)
	got, err := AddToken([]byte("HDTS\x00\x01"+oneToken+oneSecret), &pb.Token{Kind: new("K"), Identifier: []byte(long), Password: []byte("P")})
	if want := "HDTS\x00\x02" + "\x01K\x8e\x01\x2c" + long + "\x01P\x01K\x00" + oneToken + oneSecret; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}
