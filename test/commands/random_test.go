package commands_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"testing/fstest"

	"example.com/garden-admission/internal/gardener"
)

type tree = map[string]any

// randomGarden draws names from small pools, so that objects are shared, missing, and hosted in cycles.
func randomGarden(seed uint64) fs.FS {
	random := rand.New(rand.NewPCG(seed, 0))
	oneOf := func(values ...string) string { return values[random.IntN(len(values))] }
	numbered := func(prefix string) string { return fmt.Sprint(prefix, random.IntN(3)) }
	namespace := func() string { return oneOf("garden", "garden-a") }
	anySeed := func() string { return oneOf("", numbered("seed"), numbered("seed"), "ghost") }
	secret := func() tree {
		return tree{"apiVersion": "v1", "kind": "Secret", "namespace": namespace(), "name": numbered("secret")}
	}
	shootRef := func() tree { return tree{"namespace": namespace(), "name": numbered("shoot")} }
	var objects []tree
	add := func(resource *gardener.Resource, namespace, name string, body tree) {
		if random.IntN(4) > 0 {
			body["apiVersion"], body["kind"] = resource.APIVersion(), resource.Kind
			body["metadata"] = tree{
				"namespace": namespace, "name": name, "uid": "uid-" + namespace + name,
				"labels":      tree{"project.gardener.cloud/name": "p"},
				"annotations": tree{"authentication.gardener.cloud/issuer": oneOf("managed", "")},
			}
			objects = append(objects, body)
		}
	}
	for i := range 3 {
		name := func(prefix string) string { return fmt.Sprint(prefix, i) }
		add(gardener.Seeds, "", name("seed"), tree{
			"spec":   tree{"backup": tree{oneOf("credentialsRef", "secretRef"): secret()}},
			"status": tree{"clientCertificateExpirationTimestamp": oneOf("2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z")},
		})
		add(gardener.Secrets, "seed-"+name("seed"), "copy", tree{})
		if random.IntN(2) == 0 {
			add(gardener.ManagedSeeds, "garden", name("seed"), tree{"spec": tree{
				"shoot":     tree{"name": numbered("shoot")},
				"gardenlet": tree{"bootstrap": oneOf("BootstrapToken", "ServiceAccount", "None")},
			}})
		}
		add(gardener.Gardenlets, "garden", oneOf(name("seed"), gardener.SelfHostedPrefix+name("shoot")), tree{})
		add(gardener.BackupBuckets, "", name("bucket"), tree{
			"spec": tree{"seedName": anySeed(), "credentialsRef": secret(), "shootRef": shootRef()},
			"status": tree{"generatedSecretRef": tree{"namespace": "garden",
				"name": oneOf(numbered("secret"), gardener.GeneratedSecretPrefix+name("bucket"))}},
		})
		add(gardener.ControllerDeployments, "", name("deployment"),
			tree{"helm": tree{"ociRepository": tree{"pullSecretRef": secret()}}})
		add(gardener.ControllerInstallations, "", name("installation"), tree{"spec": tree{
			"seedRef": tree{"name": numbered("seed")}, "registrationRef": tree{"name": "r"},
			"deploymentRef": tree{"name": numbered("deployment")},
		}})
		for _, in := range []string{"garden", "garden-a"} {
			add(gardener.Namespaces, "", in, tree{})
			add(gardener.Projects, "", in, tree{"spec": tree{"namespace": in}})
			add(gardener.Secrets, in, name("secret"), tree{})
			add(gardener.SecretBindings, in, name("binding"), tree{"secretRef": secret()})
			add(gardener.CredentialsBindings, in, name("binding"), tree{"credentialsRef": secret()})
			add(gardener.BackupEntries, in, name("entry"),
				tree{"spec": tree{"seedName": anySeed(), "bucketName": numbered("bucket"), "shootRef": shootRef()}})
			add(gardener.Bastions, in, name("bastion"), tree{"spec": tree{"seedName": anySeed(), "shootRef": shootRef()}})
			add(gardener.ServiceAccounts, in, oneOf(gardener.BootstrapAccountPrefix+name("seed"),
				gardener.ExtensionAccountPrefix+name("shoot")+"--x"), tree{"secrets": []tree{secret()}})
			add(gardener.Shoots, in, name("shoot"), tree{
				"spec": tree{"seedName": anySeed(), oneOf("secretBindingName", "credentialsBindingName"): numbered("binding"),
					"cloudProfileName": "profile"},
				"status": tree{"seedName": anySeed()},
			})
		}
	}
	text, _ := json.Marshal(objects) // plain values
	return fstest.MapFS{"garden.json": {Data: text}}
}
