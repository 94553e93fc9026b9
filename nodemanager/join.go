package nodemanager

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/heddle-rm/heddle/api/client"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/nodemanager/keeper"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// keepTrying repeats a step of the start for as long as it says that its fault may pass.
func keepTrying(ctx context.Context, state string, step func() (again bool, err error)) error {
	for told := false; ; told = true {
		if again, err := step(); !again {
			return err
		} else if !told {
			slog.Warn(state+"; the agent keeps trying", "cause", err)
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (a *Agent) useToken(token string) (err error) {
	if a.trust, err = a.trust.WithToken(token); err == nil {
		a.rm, err = client.New(a.settings.RM, a.trust.HTTPClient())
	}
	return err
}

// enroll gets the node its credential. The join token is used only if it has none that works, so that token may expire.
func (a *Agent) enroll(ctx context.Context) (*auth.NodeCredential, error) {
	path, credential := a.layout.Private("credential"), &auth.NodeCredential{}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// The key is saved first, so that a node that misses the answer can ask again.
		if _, credential.Key, err = auth.NewKey(); err == nil {
			err = auth.WriteSecret(path, credential)
		}
	} else if err == nil {
		err = json.Unmarshal(text, credential)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if credential.Token != "" {
		if err := a.useToken(credential.Token); err != nil {
			return nil, err
		} else if a.rm.Learn(a.savedMembers()...); a.settings.JoinToken == "" {
			return credential, nil
		} else if _, err := a.rm.AsNode(a.registration.Id).Hello(ctx); !isRefusal(err) {
			return credential, nil
		}
	}
	if err := a.join(ctx, credential); err != nil {
		return nil, fmt.Errorf("cannot join the cluster at %s: %w", a.settings.RM, err)
	}
	return credential, errors.Join(auth.WriteSecret(path, credential), a.useToken(credential.Token))
}

func (a *Agent) join(ctx context.Context, credential *auth.NodeCredential) error {
	if a.settings.JoinToken == "" {
		return errors.New("set HEDDLE_NODE_JOIN_TOKEN to what 'rmadmin token create --join' prints")
	}
	request, err := credential.Request(a.registration.Id)
	if err = errors.Join(err, a.useToken(a.settings.JoinToken)); err != nil {
		return err
	}
	return keepTrying(ctx, "not joined yet", func() (bool, error) {
		credential.Joined, err = a.rm.Join(ctx, request)
		return !isRefusal(err) && client.IsOutage(err), err
	})
}

// stopKeeper is for a node whose token no longer counts: the cluster has given its tasks to others.
func (a *Agent) stopKeeper(ctx context.Context) error {
	conn, state, err := keeper.Attach(ctx, a.layout, keeper.OutlivesAgent)
	if err != nil {
		return err
	}
	defer conn.Close()
	slog.Warn("the node's token is refused, so its containers are stopped", "containers", len(state.Records))
	return conn.Send(&keeperpb.Order{Stop: true})
}
