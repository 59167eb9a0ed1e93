package state

import (
	"strings"
	"time"

	gardenletv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
)

// Agent is what a ManagedSeed and a Gardenlet have in common: each deploys the gardenlet of the Seed of its name.
type Agent struct {
	gardener.Key
	Deleting         bool
	renewalRequested bool
	configReadable   bool
	template         seedReferences
	// apparent is what the template seems to refer to, in fields that we do not know too.
	apparent []Mention
}

type agentMeta struct {
	Meta
	DeletionTimestamp string `json:"deletionTimestamp"`
	Annotations       struct {
		Operation string `json:"gardener.cloud/operation"`
	} `json:"annotations"`
}

func newAgent(meta agentMeta, config []byte) Agent {
	agent := Agent{Key: meta.Key, Deleting: meta.DeletionTimestamp != "",
		renewalRequested: meta.Annotations.Operation == "renew-kubeconfig"}
	agent.template, agent.configReadable = readSeedTemplate(config)
	agent.apparent = ApparentReferences(config, "")
	return agent
}

func readSeedTemplate(config []byte) (template seedReferences, readable bool) {
	if len(config) == 0 {
		return template, true
	}
	// A wrong type in any known field makes a configuration unreadable, so all of it is decoded once.
	var whole gardenletv1alpha1.GardenletConfiguration
	var part struct {
		SeedConfig struct {
			Spec seedSpec `json:"spec"`
		} `json:"seedConfig"`
	}
	if decode.Whole(config, &whole) != nil || decode.Into(config, &part) != nil ||
		whole.APIVersion != "" && whole.APIVersion != gardenletv1alpha1.SchemeGroupVersion.String() ||
		whole.Kind != "" && whole.Kind != "GardenletConfiguration" {
		return template, false
	}
	return part.SeedConfig.Spec.references(), true
}

// renewal says whether, and after what time, the gardenlet of an existing Seed may bootstrap again. Zero is at once.
func (a *Agent) renewal(seed *Seed) (after time.Time, possible bool) {
	if a.renewalRequested {
		return time.Time{}, true
	}
	return seed.certificateExpiry()
}

// RenewalDue reports whether the gardenlet of that Seed may bootstrap again now.
func (a *Agent) RenewalDue(seed *Seed, now time.Time) bool {
	after, possible := a.renewal(seed)
	return possible && now.After(after)
}

func (a *Agent) seed(s *edgeList) *Seed {
	return find[*Seed](s.garden, gardener.Seeds, gardener.Key{Name: a.Name})
}

func (a *Agent) indexKeys() []indexKey {
	owner := gardener.Key{Namespace: a.Namespace, Name: strings.TrimPrefix(a.Name, gardener.SelfHostedPrefix)}
	return []indexKey{{dependentsOfSeed, gardener.Key{Name: a.Name}}, tokenKey(owner)}
}

type ManagedSeed struct {
	Agent
	// Shoot is nil if the object is broken.
	Shoot     *gardener.Key
	bootstrap string
}

type managedSeedWire struct {
	Metadata agentMeta `json:"metadata"`
	Spec     struct {
		Shoot     *Named `json:"shoot"`
		Gardenlet struct {
			Bootstrap string     `json:"bootstrap"`
			Config    decode.Raw `json:"config"`
		} `json:"gardenlet"`
	} `json:"spec"`
}

func (w *managedSeedWire) meta() *Meta { return &w.Metadata.Meta }

func (w *managedSeedWire) trim() record {
	m := &ManagedSeed{Agent: newAgent(w.Metadata, w.Spec.Gardenlet.Config), bootstrap: w.Spec.Gardenlet.Bootstrap}
	if w.Spec.Shoot != nil {
		m.Shoot = &gardener.Key{Namespace: m.Namespace, Name: w.Spec.Shoot.Name}
	}
	return m
}

func (m *ManagedSeed) identify() (*gardener.Resource, gardener.Key) {
	return gardener.ManagedSeeds, m.Key
}

func (m *ManagedSeed) relate(s *edgeList) {
	const template, bootstrap = "spec.gardenlet.config.seedConfig.spec", "spec.gardenlet.bootstrap"
	s.usesDerived(bothGraphs, byName, seedVertex(m.Name))
	s.belongsTo(bothGraphs, byName, seedVertex(m.Name))
	if m.Shoot != nil {
		s.belongsTo(bothGraphs, "spec.shoot.name", Vertex(gardener.Shoots, m.Shoot.Namespace, m.Shoot.Name))
	} else {
		s.malformed("it has no spec.shoot")
	}
	token := Vertex(gardener.Secrets, gardener.SystemNamespace, gardener.BootstrapTokenName(m.Key))
	if m.bootstrap == "BootstrapToken" {
		s.usesDerived(shootGraph, bootstrap, token)
	}
	if !m.configReadable {
		s.malformed("spec.gardenlet.config is not a readable GardenletConfiguration")
		return
	}
	s.mentionsTemplate("spec.gardenlet.config.seedConfig.", m.template)
	s.usesEitherRef(seedGraph, template+".backup", m.template.backup)
	s.resourcesOf(seedGraph, template+".resources[].resourceRef", m.template.resources, gardener.GardenNamespace,
		seedVertex(m.Name))

	opensAfter, opens := time.Time{}, true
	if seed := m.seed(s); seed != nil {
		opensAfter, opens = m.renewal(seed)
	}
	switch account := (gardener.Key{Namespace: m.Namespace, Name: gardener.BootstrapAccountPrefix + m.Name}); {
	case opens && m.bootstrap == "BootstrapToken":
		s.usesWhileBootstrapping(opensAfter, bootstrap, token)
	case opens && m.bootstrap == "ServiceAccount":
		s.usesWhileBootstrapping(opensAfter, bootstrap, Vertex(gardener.ServiceAccounts, account.Namespace, account.Name),
			Vertex(gardener.ClusterRoleBindings, "", gardener.BootstrapperBindingName(account)))
	}
}

func (m *ManagedSeed) indexKeys() []indexKey {
	keys := m.Agent.indexKeys()
	if backup := m.template.backup; backup != nil && backup.CredentialsRef != nil &&
		backup.CredentialsRef.among(gardener.Secrets) != nil {
		keys = append(keys, indexKey{managedSeedsByBackupSecret, backup.CredentialsRef.Key})
	}
	return keys
}

type Gardenlet struct {
	Agent
	chart ociRepository
}

type gardenletWire struct {
	Metadata agentMeta `json:"metadata"`
	Spec     struct {
		Config     decode.Raw `json:"config"`
		Deployment struct {
			Helm struct {
				OCIRepository ociRepository `json:"ociRepository"`
			} `json:"helm"`
		} `json:"deployment"`
	} `json:"spec"`
}

func (w *gardenletWire) meta() *Meta { return &w.Metadata.Meta }

func (w *gardenletWire) trim() record {
	return &Gardenlet{newAgent(w.Metadata, w.Spec.Config), w.Spec.Deployment.Helm.OCIRepository}
}

func (g *Gardenlet) identify() (*gardener.Resource, gardener.Key) { return gardener.Gardenlets, g.Key }

func (g *Gardenlet) relate(s *edgeList) {
	const chart = "spec.deployment.helm.ociRepository."
	if shoot, selfHosted := strings.CutPrefix(g.Name, gardener.SelfHostedPrefix); selfHosted {
		s.belongsTo(shootGraph, byName, Vertex(gardener.Shoots, g.Namespace, shoot))
		return
	}
	s.belongsTo(seedGraph, byName, seedVertex(g.Name))
	if !g.configReadable {
		s.malformed("spec.config is not a readable GardenletConfiguration")
		return
	}
	s.mentionsTemplate("spec.config.seedConfig.", g.template)
	s.usesEitherRef(seedGraph, "spec.config.seedConfig.spec.backup", g.template.backup)
	s.usesNamed(seedGraph, chart+"pullSecretRef", gardener.Secrets, g.Namespace, g.chart.PullSecretRef.Name)
	s.usesNamed(seedGraph, chart+"caBundleSecretRef", gardener.Secrets, g.Namespace, g.chart.CABundleSecretRef.Name)
	if seed := g.seed(s); seed != nil {
		if opensAfter, opens := g.renewal(seed); opens {
			s.usesWhileBootstrapping(opensAfter, byName, Vertex(gardener.Secrets, gardener.SystemNamespace,
				gardener.BootstrapTokenName(g.Key)))
		}
	}
}
