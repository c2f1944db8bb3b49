<View>
  <!-- Only links go into the HyperText tags. Names go into Header and Text, which show them as text.
       The picture is an img and autoplay is an audio element because Label Studio's own
       spectrogram has a wrong frequency axis and its player cannot start by itself. -->
  <Style>
    .sift-pair { display: flex; max-width: 1400px; }
    .sift-pair > div { min-width: 0; overflow: hidden; }
    .sift-pair h4 { white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
    .sift-pair img { width: 100%; display: block; }
    .sift-instructions { max-width: 850px; }
    .sift-note { opacity: 0.75; font-size: 14px; }
  </Style>
  <View className="sift-pair">
    <View style="width: 61%">
      <Header value="Is $target in the box?" size="4"/>
      <HyperText name="picture" inline="true" selectionEnabled="false"
        value="&lt;img src='$picture' alt='If this clip does not appear, start callsift again and reload the page.'&gt;&lt;audio src='$audio' autoplay&gt;&lt;/audio&gt;"/>
      <Audio name="audio" value="$audio" hotkey="space" decoder="none" height="1"/>
    </View>
    <View style="width: 39%">
      <Header value="Your example" size="4"/>
      <HyperText name="example_picture" inline="true" selectionEnabled="false"
        value="&lt;img src='$example_picture' alt='The example'&gt;"/>
      <Audio name="example" value="$example_audio" hotkey="r" decoder="none" height="1"/>
    </View>
  </View>
  <View style="font-size: 18px">
    <Choices name="verdict" toName="audio" choice="single-radio" required="true" showInline="true"
      requiredMessage="Choose a verdict first: press 1, 2 or 3.">
      <Choice value="Yes, this call" alias="positive" hotkey="1"/>
      <Choice value="No, something else" alias="negative" hotkey="2"/>
      <Choice value="Unsure" alias="unsure" hotkey="3"/>
    </Choices>
  </View>
  <View className="sift-instructions">
    <Text name="instructions" value="$instructions" selectionEnabled="false"/>
  </View>
  <View className="sift-note">
    <Text name="keys" selectionEnabled="false"
      value="Press 1, 2 or 3, then Ctrl+Enter (Cmd+Enter on a Mac). Space plays the clip again, and R the example."/>
    <Text name="caption" value="$caption" selectionEnabled="false"/>
  </View>
  <View style="max-width: 850px">
    <TextArea name="note" toName="audio" rows="1" maxSubmissions="1" editable="true"
      showSubmitButton="false" placeholder="A note, if you have one. Then press Enter."/>
  </View>
</View>
