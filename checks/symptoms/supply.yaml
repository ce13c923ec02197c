# Downloads, bundles and image archives.
symptoms:
  - title: A downloaded file has the wrong checksum
    why: The file server has another version, a cut-off copy, or an error page in its place.
    checks: [download.files]
    match: |
      The checksum for * did not match
      {Checksum mismatch for|Unable to find a checksum for file}

  - title: A file cannot be downloaded
    why: The installer still uses a public address for it, or the file server lacks it or is not trusted.
    checks: [download.files, net.dns, net.proxy]
    fatal: |
      {Request failed|Connection failure|An unknown error occurred}: <urlopen error
      {HTTP Error 40|HTTP Error 50|HTTP Error 30|Failed to validate the SSL certificate for|unknown url type}
      {Connection failure:|get_url_result|failed to create temporary content file}
    transient: unable to get URL https://dl.k8s.io
    cleared_by: [installed]
    # kubeadm falls back to its own version; the others are health checks and package repositories.
    unless: |
      could not fetch a Kubernetes version
      {/healthz|/readyz|:6443|:2379|repomd.xml|[Errno 14]|Failed to download key|fetch key at|https://get.}
      Status code was -1 and not [200]

  - title: A download step fails
    level: general
    why: The file is not on the server, the server cannot be reached, or the checksum differs.
    checks: [download.files]
    task: "{Download item|Validate mirrors|Get the list of working mirrors|file_download}"
    transient: |
      FAILED - RETRYING: * {Download item|Validate mirrors}
      {Request failed|Connection failure|An unknown error occurred}: <urlopen error
    cleared_by: [installed]
    unless: "{Status code was -1 and not [200]|/healthz}"

  - title: The installer has no checksum for a version
    why: The inventory names a version or an architecture that this release does not know.
    checks: [inventory.roles, download.files]
    profile: kubespray
    match: |
      {dict object|dict} has no attribute {v#.#|#.#.#}
      _checksums[ * has no attribute

  - title: An image's name is malformed
    why: A registry variable has a scheme, a stray slash, capitals or a placeholder, or a tag is empty.
    checks: [inventory.roles, registry.images]
    match: "{invalid reference format|InvalidImageName|repository name must be lowercase|could not parse reference}"

  - title: The bundle has no packages for this system
    why: Its disc or archive of packages is for another distribution, release or architecture.
    checks: [bundle.os, repo.packages]
    match: |
      .iso: {no such file or directory|failed to setup loop device|没有那个文件或目录}
      .iso does not exist
      Could not find or access * packages_ * .tar.gz
      Could not find or access * /down/packages/
      is intended for a different architecture
      package architecture * does not match system

  - title: The bundle's packages cannot be installed
    level: general
    why: They are for another release, or lack a dependency.
    checks: [bundle.os, repo.packages, repo.reachable]
    match: |
      [{SyncRepositoryISOFile|MountISO|AddLocalRepository|InstallPackage}] exec failed
      {install repository package|update repository|add local repository} failed
    fatal: Module[RepositoryModule] exec failed * iso

  - title: A file is missing from the bundle
    level: general
    why: The bundle was made for another version, runtime or architecture, or was not unpacked where it is expected.
    checks: [bundle.files]
    match: |
      get KubeBinary key * by pipeline cache failed
      {get file stat failed|failed to stat local file|but no k0s binary found}
      [{UnArchive|UnArchiveArtifact|DownloadBinaries|Md5Check}] exec failed
      {md5sum:|scpCopy: open} * {.tar.gz|.tgz}: No such file
    fatal: |
      Could not find or access
      Source * {.tar.gz|.tgz|/tmp/releases/} * {not found|does not exist}
      {.tar.gz|.tgz|.tar.zst}: {no such file|Cannot open}
    unless: |
      {packages_|/down/packages/}

  - title: An archive is cut short or damaged
    why: The copy was interrupted, the disk was full, or an error page was saved in its place.
    checks: [bundle.files, bundle.images, download.files]
    match: |
      gzip: {stdin: unexpected end of file|stdin: not in gzip format|invalid header|invalid checksum}
      {Unexpected EOF in archive|archive/tar: invalid tar header|This does not look like a tar archive}
      SHA256 no match
    unless: /agent/images/

  - title: An image archive is not whole
    why: It lacks a layer or this architecture, or was cut short.
    checks: [bundle.images, registry.images]
    match: |
      ctr: * content digest * not found
      ctr: {content digest|unrecognized image format|unexpected EOF|image might be filtered out}
      Error processing tar file
      {/blobs/sha256/|/images/index.json|docker-import-} * no such file or directory

  - title: The bundle's images cannot be loaded or pushed
    level: general
    why: An archive is missing or damaged, or the registry lacks the project or refuses the login.
    checks: [bundle.images, registry.reachable, registry.images]
    task: "{Load image into|导入离线镜像|导入镜像}"
    match: |
      [{CopyImagesToRegistry|PushManifest|PushImage}] exec failed
      {Error pushing manifest list|failed to transfer image|copy image * failed:|failed to push image}
    fatal: |
      image not known

  - title: The registry lacks a layer of an image
    why: The push was interrupted, or the registry's garbage collection removed the layer.
    checks: [registry.images]
    match: |
      {blob unknown to registry|unknown blob|filesystem layer verification failed for digest}
      could not fetch content descriptor * not found
      /blobs/sha256: * {404 Not Found|not found: not found}
      failed commit on ref * unexpected commit {digest|size}
    unless: |
      http.request.method=HEAD

  - title: The registry's policy refuses an image
    why: Harbor holds back images that are unsigned, not scanned or vulnerable.
    checks: [registry.images]
    match: |
      {/v2/|pull|unexpected status} * 412 Precondition Failed
      {cannot be pulled due to configured policy|PROJECTPOLICYVIOLATION|The image is not signed}
