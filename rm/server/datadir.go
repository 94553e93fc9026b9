package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/replica"
	"github.com/heddle-rm/heddle/rm/store"
)

// AuthorityFile is the name, in the data directory, of the certificate that programs such as curl need.
const AuthorityFile = "ca.pem"

// storeDir holds the store and all else that is private to the ResourceManager.
func storeDir(dataDir string) string { return filepath.Join(dataDir, "rm") }

func openStore(dataDir string) (*store.Store, error) {
	// A new store would be that of an empty cluster on one host.
	_, noAuthority := os.Stat(filepath.Join(dataDir, AuthorityFile))
	if _, err := os.Stat(filepath.Join(storeDir(dataDir), store.FileName)); noAuthority == nil && err != nil {
		return nil, fmt.Errorf("the store of this cluster is missing (%w); restore a backup, or delete %s to begin a new cluster", err, AuthorityFile)
	}
	// Containers of other accounts may have to pass through the data directory.
	if err := os.MkdirAll(dataDir, 0o755); err != nil {
		return nil, err
	}
	return store.Open(storeDir(dataDir), time.Now())
}

// Init makes the cluster in a data directory one of several hosts, unless it is, and returns new tokens for it.
func Init(dataDir string, wanted ...api.TokenRequest) (made []api.NewToken, err error) {
	disk, err := openStore(dataDir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, disk.Close()) }()
	setup, err := disk.Setup()
	if err == nil && setup.Group != "" {
		err = errors.New("this ResourceManager is one of several members, whose tokens must stay the same; use 'rmadmin token create', or if every admin token is lost see docs/high-availability.md")
	} else if err == nil && setup.Secrets == nil {
		setup.Secrets, err = auth.NewSecrets()
	}
	if err != nil {
		return nil, err
	}
	authority, err := auth.NewAuthority(setup.Secrets)
	if err != nil {
		return nil, err
	}
	batch := &store.Batch{Setup: store.Setup{Secrets: setup.Secrets}}
	for _, request := range wanted {
		token, err := rm.DraftToken(request)
		if err != nil {
			return nil, err
		}
		batch.Tokens, made = append(batch.Tokens, store.Token{Token: token}), append(made, api.NewToken{Token: token, Secret: authority.Secret(token.ID)})
	}
	return made, errors.Join(disk.Commit(batch), os.WriteFile(filepath.Join(dataDir, AuthorityFile), authority.PEM(), 0o644))
}

// CheckEmpty refuses a data directory that has a store.
func CheckEmpty(dataDir string) error {
	if _, err := os.Stat(filepath.Join(storeDir(dataDir), store.FileName)); err == nil {
		return fmt.Errorf("%s holds a ResourceManager's data; a new member needs an empty --data-dir", storeDir(dataDir))
	}
	return nil
}

// Join makes an empty data directory that of a member which waits to be added.
func Join(dataDir string, enrolment api.Enrolment) error {
	setup := store.Setup{Group: enrolment.Group}
	if err := errors.Join(json.Unmarshal(enrolment.Secrets, &setup.Secrets), os.MkdirAll(dataDir, 0o755), os.RemoveAll(filepath.Join(storeDir(dataDir), "raft"))); err != nil {
		return err
	}
	authority, err := auth.NewAuthority(setup.Secrets)
	if err != nil {
		return err
	}
	disk, err := store.Open(storeDir(dataDir), time.Now())
	if err != nil {
		return err
	}
	return errors.Join(disk.Commit(&store.Batch{Setup: setup}), disk.Close(), os.WriteFile(filepath.Join(dataDir, AuthorityFile), authority.PEM(), 0o644))
}

// Secede makes the stopped member in a data directory a single ResourceManager.
func Secede(dataDir string) error {
	if CheckEmpty(dataDir) == nil {
		return fmt.Errorf("%s holds no ResourceManager's data", dataDir)
	}
	disk, err := openStore(dataDir)
	if err != nil {
		return err
	}
	return replica.Secede(storeDir(dataDir), disk)
}
