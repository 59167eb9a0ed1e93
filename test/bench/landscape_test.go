// Package bench_test measures the state, the handlers and whole servers on a generated garden.
package bench_test

import (
	_ "embed"
	"fmt"
	"strings"

	"example.com/garden-admission/internal/gardener"
)

// shootJSON is a Shoot of 15 KB, as gardener-apiserver stores one. Its $names are replaced.
//
//go:embed testdata/shoot.json
var shootJSON string

const bigProject = "garden-p0"

// landscape has 100 shoots per seed and 10 per project, but a tenth of all in bigProject, on one Secret.
// Four seeds in five are managed. The seeds take the CloudProfiles in turn.
type landscape struct{ shoots, clouds int }

type object struct {
	resource              *gardener.Resource
	namespace, name, json string
}

// newObject takes members of the metadata, each followed by a comma, and the object's other members.
func newObject(resource *gardener.Resource, namespace, name, metadata, fields string, values ...any) object {
	return object{resource, namespace, name, fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{%s"namespace":%q,`+
		`"name":%q,"uid":"%036[5]s","creationTimestamp":"2026-01-01T00:00:00Z"},%s}`,
		resource.APIVersion(), resource.Kind, metadata, namespace, name, fmt.Sprintf(fields, values...))}
}

func (l landscape) seeds() int { return max(l.shoots/500, 2) * 5 }

func seedName(number int) string { return fmt.Sprint("s", number) }

func (l landscape) cloud(seed int) string { return fmt.Sprint("cloud", seed%l.clouds) }

// place gives the project, the name and the seed of the i-th Shoot.
func (l landscape) place(i int) (project, name string, seed int) {
	if project = "p0"; i >= l.shoots/10 {
		project = fmt.Sprint("p", i/10)
	}
	return project, fmt.Sprint("c", i), i % l.seeds()
}

func (l landscape) nthShoot(i int) object {
	project, name, seed := l.place(i)
	return l.shoot("garden-"+project, name, seed)
}

func (l landscape) shoot(namespace, name string, seed int) object {
	text := shootJSON
	for from, to := range map[string]string{"$project": namespace, "$name": name, "$uid": fmt.Sprintf("%036s", name),
		"$seed": seedName(seed), "$cloud": l.cloud(seed)} {
		text = strings.ReplaceAll(text, from, to)
	}
	return object{gardener.Shoots, namespace, name, text}
}

func secretRef(namespace, name string) string {
	return fmt.Sprintf(`"credentialsRef":{"apiVersion":"v1","kind":"Secret","namespace":%q,"name":%q}`, namespace, name)
}

func seed(name string) object {
	return newObject(gardener.Seeds, "", name, "", `"spec":{"provider":{"type":"aws","region":"eu"},
		"backup":{"provider":"aws",%s},
		"dns":{"provider":{"type":"aws",%s},"internal":{"type":"aws","domain":"internal.example.test",%[2]s}}},
		"status":{"clientCertificateExpirationTimestamp":"2099-01-01T00:00:00Z"}`,
		secretRef("garden", "backup"), secretRef("garden", "dns"))
}

func namespace(name, metadata string) object {
	return newObject(gardener.Namespaces, "", name, metadata, `"status":{"phase":"Active"}`)
}

func (l landscape) objects(yield func(object) bool) {
	going := true
	add := func(objects ...object) {
		for _, o := range objects {
			going = going && yield(o)
		}
	}
	add(namespace("garden", ""))
	for number := range l.seeds() {
		name := seedName(number)
		add(seed(name), namespace("seed-"+name, ""),
			newObject(gardener.BackupBuckets, "", name, "", `"spec":{"seedName":%q,%s}`, name, secretRef("garden", "backup")))
		for extension := range 15 {
			add(newObject(gardener.ControllerInstallations, "", fmt.Sprint("e", extension, "-", name), "",
				`"spec":{"seedRef":{"name":%q},"registrationRef":{"name":"e%d"},"deploymentRef":{"name":"e%[2]d"}}`,
				name, extension))
		}
		if number%5 != 0 {
			add(l.shoot("garden", name, number/5*5), newObject(gardener.ManagedSeeds, "garden", name, "",
				`"spec":{"shoot":{"name":%q},"gardenlet":{"bootstrap":"ServiceAccount","config":{"seedConfig":{"spec":{}},
				"apiVersion":"gardenlet.config.gardener.cloud/v1alpha1","kind":"GardenletConfiguration"}}}`, name))
		}
	}
	previous := ""
	for i := range l.shoots {
		project, name, seed := l.place(i)
		ns := "garden-" + project
		if project != previous {
			add(namespace(ns, `"labels":{"gardener.cloud/role":"project","project.gardener.cloud/name":"`+project+`"},`),
				newObject(gardener.Projects, "", project, "", `"spec":{"namespace":%q}`, ns),
				newObject(gardener.ServiceAccounts, ns, "robot", "", `"secrets":[]`),
				newObject(gardener.CredentialsBindings, ns, "infra", "", `"provider":{"type":"aws"},%s`, secretRef(ns, "infra")))
		}
		previous = project
		owner := fmt.Sprintf(`"ownerReferences":[{"apiVersion":%q,"kind":"Shoot","name":%q,"uid":"%036[2]s"}],`,
			gardener.Shoots.APIVersion(), name)
		add(l.shoot(ns, name, seed),
			newObject(gardener.BackupEntries, ns, name, owner, `"spec":{"bucketName":%q,"seedName":%[1]q}`, seedName(seed)))
	}
}
