package api

// The versions of the node protocol that this build speaks. The newest rises with a change that the other side
// must know of, and the oldest follows a release later, so daemons can be upgraded one at a time.
const (
	oldestProtocol = 2
	newestProtocol = 2
)

// Protocols is the versions of the node protocol that a daemon speaks. One that does not say speaks only the first.
type Protocols struct {
	Oldest int64 `json:"oldest"`
	Newest int64 `json:"newest"`
}

// OwnProtocols is those of this build.
func OwnProtocols() Protocols { return Protocols{Oldest: oldestProtocol, Newest: newestProtocol} }

// CheckProtocols refuses a pair that has no version in common, and says which of the two to upgrade.
func CheckProtocols(node, manager Protocols) error {
	node, manager = node.orFirst(), manager.orFirst()
	if min(node.Newest, manager.Newest) >= max(node.Oldest, manager.Oldest) {
		return nil
	}
	behind := "the ResourceManager"
	if node.Newest < manager.Oldest {
		behind = "the node"
	}
	return Errorf(CodeConflict, "the node speaks protocol versions %d to %d, and the ResourceManager %d to %d; upgrade %s",
		node.Oldest, node.Newest, manager.Oldest, manager.Newest, behind)
}

func (p Protocols) orFirst() Protocols {
	return Protocols{Oldest: max(1, p.Oldest), Newest: max(1, p.Newest)}
}
