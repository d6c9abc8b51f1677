# The adapter's options, which docs/reference/vllm.md explains. An option with `trust` needs --trust,
# unless its value is among `except`. An option with `file` may name a .py file, which a bundle then carries.
connector:
  trust: runs a connector that may write files or listen on any interface
  except: [NixlConnector, NixlPullConnector, NixlPushConnector]
module: {trust: loads that code, file: true}
extra_config: {trust: can load plug-ins and open interfaces}
enable_permute_local_kv: {}
