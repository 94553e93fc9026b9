package nodepb

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/heddle-rm/heddle/api"
)

// StreamPath is where a node opens its stream, on the port that Hello names.
const StreamPath = api.NodePrefix + "/stream"

const (
	handshakeTime = 10 * time.Second
	// Each stream has a read buffer, which should hold a usual message. Write buffers are lent only while one is sent.
	beatBytes, commandBytes, writeBytes = 1 << 10, 4 << 10, 16 << 10
)

var (
	writeBuffers sync.Pool
	encodings    = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// Stream is a node's connection: a WebSocket that carries Beats one way and Commands the other.
// An idle one needs only the goroutine that receives. One more may send, and any may close it.
type Stream struct{ socket *websocket.Conn }

// Message is a Beat or a Command. Their generated code is several times faster than reflection.
type Message interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
}

// Dial opens a node's stream, which is closed when ctx ends. It is the dialer that makes it secure.
func Dial(ctx context.Context, address, bearer string, dial func(ctx context.Context, network, address string) (net.Conn, error)) (Stream, error) {
	dialer := websocket.Dialer{HandshakeTimeout: handshakeTime, ReadBufferSize: commandBytes, WriteBufferSize: writeBytes, WriteBufferPool: &writeBuffers}
	dialer.NetDialContext = func(handshake context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(handshake, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() }) // the library heeds only a context's deadline
		}
		return conn, err
	}
	socket, response, err := dialer.DialContext(ctx, "ws://"+address+StreamPath, http.Header{"Authorization": {bearer}})
	if response != nil {
		defer response.Body.Close()
		if err != nil {
			err = cmp.Or(api.ReadError(response.Body), err)
		}
	}
	return newStream(socket, err)
}

// Accept takes over the connection of a request for a stream, or else answers the request. It refuses another site's page.
func Accept(w http.ResponseWriter, r *http.Request) (Stream, error) {
	upgrader := websocket.Upgrader{HandshakeTimeout: handshakeTime, ReadBufferSize: beatBytes, WriteBufferSize: writeBytes, WriteBufferPool: &writeBuffers}
	return newStream(upgrader.Upgrade(w, r, nil))
}

func newStream(socket *websocket.Conn, err error) (Stream, error) {
	if err == nil {
		socket.SetReadLimit(MaxMessageBytes)
	}
	return Stream{socket}, err
}

// Send has no use for the message once it returns.
func (s Stream) Send(message Message) error {
	buffer, size := encodings.Get().(*bytes.Buffer), message.SizeVT()
	defer encodings.Put(buffer)
	buffer.Reset()
	buffer.Grow(size)
	encoded := buffer.AvailableBuffer()[:size]
	if _, err := message.MarshalToSizedBufferVT(encoded); err != nil {
		return err
	}
	return s.socket.WriteMessage(websocket.BinaryMessage, encoded)
}

// Receive fills a blank message.
func (s Stream) Receive(message Message) error {
	_, encoded, err := s.socket.NextReader()
	if err != nil {
		return err
	}
	buffer := encodings.Get().(*bytes.Buffer)
	defer encodings.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(encoded); err != nil {
		return err
	}
	return message.UnmarshalVT(buffer.Bytes())
}

// Close makes Send and Receive fail, those under way too.
func (s Stream) Close() { _ = s.socket.Close() }

// Err is why the command ends its stream, or nil.
func (x *Command) Err() error {
	switch {
	case x.End == nil:
		return nil
	case x.End.Refused:
		return api.Errorf(api.CodeForbidden, "%s", x.End.Message)
	default:
		return api.Errorf(api.CodeUnavailable, "%s", x.End.Message)
	}
}
