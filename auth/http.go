package auth

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/heddle-rm/heddle/api"
)

type (
	peerKey   struct{}
	callerKey struct{}
)

// Guard is what stands between a listener and its handlers.
type Guard struct {
	// Admit may refuse an account outright.
	Admit func(*Peer) error
	// Groups gives some users other groups than the operating system does.
	Groups map[string][]string
	// Refuse writes a refusal in the form that the request's API uses.
	Refuse func(http.ResponseWriter, *http.Request, error)
}

// Server returns an HTTP server for a listener made by Listen. Its handler finds the caller with From.
func (g Guard) Server(handler http.Handler) *http.Server {
	crossOrigin := http.NewCrossOriginProtection()
	return &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, peerKey{}, conn.RemoteAddr())
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-store")
			caller, err := g.check(r, crossOrigin)
			if err != nil {
				g.Refuse(w, r, err)
				return
			}
			handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
		}),
	}
}

// check allows for identity on loopback being ambient: a browser or a proxy that
// runs as the user would otherwise lend the user's rights to whoever steers it.
func (g Guard) check(r *http.Request, crossOrigin *http.CrossOriginProtection) (Caller, error) {
	peer, known := r.Context().Value(peerKey{}).(*Peer)
	switch {
	case !known:
		return Caller{}, api.Errorf(api.CodeForbidden, "the caller is unknown")
	case !isLoopbackHost((&url.URL{Host: r.Host}).Hostname()):
		return Caller{}, api.Errorf(api.CodeForbidden, "the Host header is %q; use localhost or a loopback address", r.Host)
	case len(r.Header.Values("Via")) > 0:
		return Caller{}, api.Errorf(api.CodeForbidden, "the request came through a proxy, so its caller is unknown")
	case crossOrigin.Check(r) != nil:
		return Caller{}, api.Errorf(api.CodeForbidden, "the request came from another site's page")
	}
	if g.Admit != nil {
		if err := g.Admit(peer); err != nil {
			return Caller{}, err
		}
	}
	caller, err := peer.Caller().ActAs(r.URL.Query().Get("user.name"))
	if groups, mapped := g.Groups[caller.User]; mapped {
		caller.Groups = groups
	}
	return caller, err
}

// From returns the caller of a request that passed a Guard. For any other, it is nobody.
func From(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// HTTPClient talks only to trusted servers, and never through a proxy or a redirect.
func (t Trust) HTTPClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{DialContext: t.Dial, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// PeerOf returns the account behind a request that passed a Guard.
func PeerOf(r *http.Request) *Peer { return r.Context().Value(peerKey{}).(*Peer) }
