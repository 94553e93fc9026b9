package api

// NodePrefix starts the paths that only agents call.
const NodePrefix = "/node/v1"

// JoinRequest exchanges a join token for a node's own credential.
type JoinRequest struct {
	Node string `json:"node"`
	// PublicKey is in PKIX form. Proof is a secret by which the same node may ask again.
	PublicKey []byte `json:"public_key"`
	Proof     string `json:"proof"`
}

// Joined is a node's token, and the chain of certificates for its listener.
type Joined struct {
	Token string   `json:"token"`
	Chain [][]byte `json:"chain"`
}

// Hello tells a node where to open its stream, on the host that it asked.
type Hello struct {
	StreamPort int       `json:"stream_port"`
	Protocols  Protocols `json:"protocols"`
	// Hadoop is what containers need in order to find the ResourceManager.
	Hadoop HadoopSite `json:"hadoop"`
}

// HadoopSite is what Hadoop's programs must know about the cluster. Addresses are host:port.
type HadoopSite struct {
	HadoopAddresses
	Proxy       string `json:"proxy"`
	MaxAttempts int64  `json:"max_attempts"`
	// Members has those of each ResourceManager, if there are several.
	Members []HadoopAddresses `json:"members,omitempty"`
}

// HadoopAddresses is those of one ResourceManager.
type HadoopAddresses struct {
	// Name is a member's id, such as rm1.
	Name    string `json:"name,omitempty"`
	Clients string `json:"clients"`
	Admins  string `json:"admins"`
	Masters string `json:"masters"`
	Pages   string `json:"pages"`
}
