// Package hadoop speaks Hadoop's RPC, and reads and writes its tokens, launch contexts and settings.
package hadoop

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
)

const (
	// MaxFrameBytes bounds a call. Before a caller is known, the bound is greetingFrameBytes.
	MaxFrameBytes      = 4 << 20
	greetingFrameBytes = 16 << 10
	greetingTime       = 30 * time.Second
	// idleTime is longer than the minute after which a waiting client pings.
	idleTime = 5 * time.Minute
	// callsAtOnce is for one connection. Further calls are not read until one ends.
	callsAtOnce = 16

	version, withSasl = 9, 0xdf
	saslCall          = -33
	contextCall       = -3
)

// Peer is who is at the other end of a connection.
type Peer struct {
	Address net.Addr
	// Claimed is the user that the client says it is, and Identifier that of the token that it has proved to hold.
	Claimed, Identifier string
}

// Method answers one call.
type Method func(ctx context.Context, request []byte) (proto.Message, error)

// Handle adapts a function of one request type.
func Handle[T any, Request interface {
	*T
	proto.Message
}, Response proto.Message](serve func(context.Context, Request) (Response, error)) Method {
	return func(ctx context.Context, encoded []byte) (proto.Message, error) {
		request := Request(new(T))
		if err := proto.Unmarshal(encoded, request); err != nil {
			return nil, fmt.Errorf("the request is malformed: %w", err)
		}
		return serve(ctx, request)
	}
}

// Server serves some protocols on a listener.
type Server struct {
	// Protocols holds the methods of each protocol, by their names.
	Protocols map[string]map[string]Method
	// Password, if set, makes every connection prove that it holds a token.
	Password func(ctx context.Context, identifier string) ([]byte, error)
	// NoToken tells a client that shows none how to get one.
	NoToken string
	// Admit returns the context of a connection's calls, or refuses it. The connection ends with that context.
	Admit func(context.Context, Peer) (context.Context, error)
}

// Serve returns once ctx has ended, or the listener has failed.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			<-time.After(100 * time.Millisecond) // out of files, most likely
			continue
		}
		go func() {
			c := &connection{Server: s, stream: newStream(conn)}
			if err := c.serve(ctx); err != nil && !errors.Is(err, io.EOF) {
				slog.Debug("closed a Hadoop RPC connection", "from", conn.RemoteAddr(), "cause", err)
			}
		}()
	}
}

type connection struct {
	*Server
	stream
	writing sync.Mutex
}

// request is a frame from the client.
type request struct {
	header pb.FrameHeader
	frame
}

func (c *connection) read(mostBytes uint32) (r *request, err error) {
	r = &request{}
	if r.frame, err = c.receive(mostBytes, &r.header); errors.Is(err, errTooLong) {
		err = c.fatal(-1, &Exception{YarnException, err.Error()}, pb.ErrorDetail_FATAL_INVALID_RPC_HEADER)
	}
	return r, err
}

func (c *connection) write(callID int32, header *pb.ReplyHeader, body ...proto.Message) error {
	header.CallId, header.Version = new(uint32(callID)), new(uint32(version))
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.send(append([]proto.Message{header}, body...)...)
}

func (c *connection) succeed(callID int32, clientID []byte, body proto.Message) error {
	return c.write(callID, &pb.ReplyHeader{Status: pb.CallStatus_CALL_SUCCESS.Enum(), ClientId: clientID}, body)
}

// fatal tells the client why the connection ends, and returns that. It then drops what the client sends until that
// hangs up, or a write would fail before the cause is read. So only the goroutine that reads may call it.
func (c *connection) fatal(callID int32, cause *Exception, detail pb.ErrorDetail) error {
	_ = c.write(callID, &pb.ReplyHeader{Status: pb.CallStatus_CALL_FATAL.Enum(), Exception: &cause.Class, Message: &cause.Message, Detail: &detail})
	if tcp, halves := c.conn.(interface{ CloseWrite() error }); halves {
		_ = tcp.CloseWrite()
	}
	const lingerTime = 3 * time.Second
	_ = c.conn.SetReadDeadline(time.Now().Add(lingerTime))
	_, _ = io.Copy(io.Discard, c.reader)
	return cause
}

func (c *connection) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = c.conn.Close() })
	_ = c.conn.SetReadDeadline(time.Now().Add(greetingTime))
	peer, err := c.greet(ctx)
	if err != nil {
		return err
	}
	// A refusal answers each call, since a client takes a connection that closes for an outage.
	callCtx, refusal := c.Admit(ctx, peer)
	context.AfterFunc(callCtx, cancel)
	for slots := make(chan struct{}, callsAtOnce); ; {
		_ = c.conn.SetReadDeadline(time.Now().Add(idleTime))
		f, err := c.read(MaxFrameBytes)
		if err != nil {
			return err
		} else if f.header.GetCallId() < 0 {
			continue // a ping
		}
		slots <- struct{}{}
		go func() {
			if c.answer(callCtx, f, refusal) != nil {
				cancel()
			}
			<-slots
		}()
	}
}

func (c *connection) greet(ctx context.Context) (peer Peer, err error) {
	peer.Address = c.conn.RemoteAddr()
	var preamble [7]byte
	if _, err := io.ReadFull(c.reader, preamble[:]); err != nil {
		return peer, err
	} else if string(preamble[:4]) != "hrpc" || preamble[4] != version {
		return peer, errors.New("the client does not speak Hadoop RPC version 9")
	}
	if preamble[6] == withSasl {
		peer.Identifier, err = c.authenticate(ctx)
	} else if c.Password != nil {
		err = c.fatal(-1, &Exception{AccessControlException, "this port needs a token" + c.NoToken}, pb.ErrorDetail_FATAL_UNAUTHORIZED)
	}
	if err != nil {
		return peer, err
	}
	var introduction pb.ConnectionContext
	err = c.expect(contextCall, &introduction)
	peer.Claimed = introduction.User.GetEffective()
	return peer, err
}

func (c *connection) expect(callID int32, message proto.Message) error {
	f, err := c.read(greetingFrameBytes)
	if err != nil {
		return err
	} else if f.header.GetCallId() != callID {
		return fmt.Errorf("got call %d in place of %d", f.header.GetCallId(), callID)
	}
	return f.next(message)
}

func (c *connection) answer(ctx context.Context, f *request, err error) error {
	var call pb.CallHeader
	malformed := f.next(&call)
	size, sizeErr := binary.ReadUvarint(f)
	if malformed != nil || sizeErr != nil || size != uint64(f.Len()) {
		return errors.New("the frame is malformed")
	}
	encoded, _ := io.ReadAll(f) // it is in memory
	var response proto.Message
	detail := pb.ErrorDetail_ERROR_APPLICATION
	if call.GetProtocol() == HAProtocol {
		err = nil // it tells only what /readyz does
	}
	if method := c.Protocols[call.GetProtocol()][call.GetMethod()]; method == nil && err == nil {
		err, detail = &Exception{noSuchMethod, fmt.Sprintf("Heddle does not serve %s of %s on this port", call.GetMethod(), call.GetProtocol())}, pb.ErrorDetail_ERROR_NO_SUCH_METHOD
	} else if err == nil {
		response, err = method(ctx, encoded)
	}
	if err == nil {
		return c.succeed(f.header.GetCallId(), f.header.ClientId, response)
	}
	thrown := AsException(err)
	return c.write(f.header.GetCallId(), &pb.ReplyHeader{Status: pb.CallStatus_CALL_ERROR.Enum(), ClientId: f.header.ClientId,
		Exception: &thrown.Class, Message: &thrown.Message, Detail: &detail})
}
