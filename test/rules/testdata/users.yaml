# The users that a case can name in `as`. Without `as` it is the project member.
"": {username: member}
administrator: {username: admin, groups: [system:masters]}
operator: {username: operator, uid: uid-operator, groups: [operators], extra: {scopes: [all]}}
gardener: {username: "system:serviceaccount:kube-system:gardener-internal", groups: [system:serviceaccounts]}
controller: {username: "system:serviceaccount:kube-system:gc", groups: [system:serviceaccounts, "system:serviceaccounts:kube-system"]}

a: {username: "gardener.cloud:system:seed:a", groups: &seeds ["gardener.cloud:system:seeds"]}
b: {username: "gardener.cloud:system:seed:b", groups: *seeds}
c: {username: "gardener.cloud:system:seed:c", groups: *seeds}
child: {username: "gardener.cloud:system:seed:child", groups: *seeds}
a's extension: {username: "system:serviceaccount:seed-a:extension-dns", groups: [system:serviceaccounts, "system:serviceaccounts:seed-a"]}

root: {username: "gardener.cloud:system:shoot:garden-dev:root", groups: &shoots ["gardener.cloud:system:shoots"]}
gardenadm: {username: "gardener.cloud:gardenadm:shoot:garden-dev:root", groups: *shoots}
root's extension:
  username: "system:serviceaccount:garden-dev:extension-shoot--root--dns"
  groups: [system:serviceaccounts, "system:serviceaccounts:garden-dev"]
both's extension:
  username: "system:serviceaccount:garden:extension-shoot--both--dns"
  groups: [system:serviceaccounts, "system:serviceaccounts:garden"]
